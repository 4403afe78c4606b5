windows: 50
samples: 100
