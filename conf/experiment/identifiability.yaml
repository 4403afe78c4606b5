name: identifiability

# A UAI file with a pairwise model and no zeros, in place of the random models.
model: ""

# Models with N(0,1) canonical parameters, of which the unary ones are multiplied by `field`. A graph is a name (also
# star, tree or wheel), a list of edges such as [[0,1],[1,2]], or a file: a list of edges, or a UAI model.
graphs: [chain, cycle, grid, complete]
variables: 6  # of the named graphs
side: null  # makes the grid square; otherwise it has two columns
states: [2, 3, 4, 5]
labels: null  # one number in place of both states and small_states
field: 1
epsilon: 0.01

# On small cycles: each parameter's range against epsilon, the two clamps, and dropped examples.
small_variables: 4
small_states: 3
epsilons: [0.001, 0.01, 0.1, 1]
clamp_instances: 200
dropped_shares: [0, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5]
dropped_repeats: 10
