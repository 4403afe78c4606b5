block_samples: 100000
samples: 1000000
rejection_couplings: [0, 0.25, 0.5, 1, 1.5, 2, 3, 4]
rejection_samples: 100000
