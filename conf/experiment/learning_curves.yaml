name: learning_curves

# Spins on a complete graph with N(0, coupling^2) couplings. Each example has its own N(0,1) fields.
variables: 6
coupling: 0.5
tie_margin: 2  # inputs "far from ties" give every variable at least this lead over its other label

methods: [pseudo-max, exact, lp]
sizes: [16, 64, 256, 1024, 4096]
largest_lp_size: 256  # it solves one linear program for each example and pass
instances: 6
penalties: [0.03, 0.0005]  # each method chooses on a held-out quarter of its training data
test_size: 5000

# Recovery from identifying examples.
epsilons: [0.001, 0.01, 0.1]
