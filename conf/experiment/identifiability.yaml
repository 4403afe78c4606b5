name: identifiability

# Models with N(0,1) canonical parameters. The grid has two columns.
graphs: [chain, cycle, grid, complete]
variables: 6
states: [2, 3, 4, 5]
epsilon: 0.01

# On small cycles: each parameter's range against epsilon, the two clamps, and dropped examples.
small_variables: 4
small_states: 3
epsilons: [0.001, 0.01, 0.1, 1]
clamp_instances: 200
dropped_shares: [0, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5]
dropped_repeats: 10
