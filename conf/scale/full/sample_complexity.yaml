repeats: 10000
sides: [2, 3, 5, 10, 20, 40, 70, 100]
tail_repeats: 1000000
cost_couplings: [0, 0.5, 1, 2, 4]
cost_instances: 40
cost_repeats: 1000
reference_samples: 4000000  # its error is half that of the smallest bias that is measured about it
large_couplings: [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4]
large_samples: 20000
