couplings: [0.25, 0.5, 1, 1.5, 2, 3, 4]
instances: 200
samples: 100000
