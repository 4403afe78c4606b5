sample_counts: [1, 10, 100]
repeats: 50
sides: [2, 5]
tail_sample_counts: [1, 10]
tail_repeats: 1000
cost_couplings: [1]
cost_instances: 2
cost_repeats: 20
reference_samples: 20000
large_side: 20
large_couplings: [0, 2]
large_samples: 100
variance_couplings: [0, 2]
