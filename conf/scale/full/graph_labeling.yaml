sizes: [2, 8, 32, 128, 512]
repeats: 5
penalties: [0.1, 0.02, 0.004, 0.001, 0.0002]
pair_penalties: [1, 0.3, 0.1, 0.03, 0.003, 0.0003]
test_size: 500
