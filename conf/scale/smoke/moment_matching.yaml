label_count: 4
steps: 30
final_samples: 2000
