instances: [attractive-1.00]
blocks: [1x1, 2x2]
block_samples: 100
alphas: [0, 0.1]
samples: 200
rejection_side: 2
rejection_couplings: [1]
rejection_samples: 100
