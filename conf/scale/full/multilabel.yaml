folds: 10
resamples: 20000
growth: [1, 3, 10, 30, 100]
