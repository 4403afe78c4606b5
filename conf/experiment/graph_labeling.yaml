name: graph_labeling

# Markov chains, and grids of smooth regions with about as many variables. Each example's size varies by a third around these.
graphs: [chains, grids]
length: 144
side: 12
labels: 4
features: 8  # a unit vector for each label, plus normal noise of this deviation:
noise: 0.8

methods: [pseudo-max, max-margin, perturb-max, no edges]
sizes: [2, 8, 32, 128]  # training examples
repeats: 2  # training sets of each size
penalties: [0.02, 0.001]  # each method chooses both on a held-out quarter of its training data
pair_penalties: [0.3, 0.03, 0.001]
test_size: 100
