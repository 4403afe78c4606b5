variables: 4
states: [2, 3]
epsilons: [0.01, 0.1]
clamp_instances: 20
dropped_shares: [0, 0.2]
dropped_repeats: 2
