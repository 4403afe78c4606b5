shrink: 8
labels: 8
samples: 2
tiles: 2
