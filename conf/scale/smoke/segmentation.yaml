count: 1
samples: 2
pixel_samples: 2
grabcut_rounds: 1
