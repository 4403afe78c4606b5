count: 1
rules: [expected_noise, expected_gain, random_boundary]
windows: 1
budgets: [4]
samples: 3
pixel_samples: 3
