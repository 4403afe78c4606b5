length: 5
side: 3
sizes: [2]
repeats: 1
test_size: 4
