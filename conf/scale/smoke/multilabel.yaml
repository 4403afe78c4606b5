methods: [pseudo-max, exact max-margin, independent SVMs, no edges]
rows: 40
label_count: 3
folds: 2
resamples: 100
growth: [1, 2]
