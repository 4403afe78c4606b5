count: 1
rules: [expected_gain, random_window]
windows: 1
samples: 3
