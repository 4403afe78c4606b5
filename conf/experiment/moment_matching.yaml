name: moment_matching

label_count: 14  # of Yeast
steps: 500
samples: 1000  # for each step
final_samples: 200000
