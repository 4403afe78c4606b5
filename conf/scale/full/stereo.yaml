shrink: 1
labels: 64
tolerance: 2.0
samples: 200
