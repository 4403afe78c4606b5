name: graph_labeling

# Markov chains, and grids of smooth regions. Each example's size varies by a third around these.
graphs: [chains, grids]
length: 20
side: 12
labels: 4
features: 8  # a unit vector for each label, plus normal noise of this deviation:
noise: 0.8

methods: [pseudo-max, max-margin, perturb-max, no edges]
sizes: [4, 16, 64, 256]  # training examples
repeats: 2  # training sets of each size
folds: 0  # 0 takes each method's default penalties; 2 or more choose them by cross-validation
test_size: 100
