windows: 50
budgets: [25, 50, 75, 100, 150, 200]
samples: 100
pixel_samples: 100
