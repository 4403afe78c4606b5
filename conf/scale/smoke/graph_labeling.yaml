length: 5
side: 3
sizes: [2]
repeats: 1
penalties: [0.02]
pair_penalties: [0.03]
test_size: 4
