name: learning_curves

# Spins on a complete graph, with couplings from U[coupling/2, coupling]. Each example has its own N(0,1) fields.
variables: 6
coupling: 0.3
tie_margin: 1.5  # "filtered" inputs give every variable at least this lead over its other label
weak_field: 0.1  # the deviation of "weak" inputs, which cannot outweigh the neighbours

methods: [pseudo-max, exact, lp, no edges]
sizes: [16, 40, 100, 400, 2000]
largest_lp_size: 100  # it solves one linear program for each example and pass
instances: 6
penalties: [0.02, 0.001]  # each method chooses on a held-out quarter of its training data
test_size: 5000

# Recovery from identifying examples.
epsilons: [0.001, 0.01, 0.1]
