steps: 3000
samples: 5000
final_samples: 2000000
