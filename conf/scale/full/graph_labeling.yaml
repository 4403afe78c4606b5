sizes: [4, 16, 64, 256, 1024]
repeats: 5
folds: 3
test_size: 500
