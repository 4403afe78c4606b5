name: active_annotation

# A folder with images/, scribbles/ and masks/. Left empty: composites of the free pictures in scikit-image.
photos: ""
count: 0  # use only the first so many; 0 is all

rules: [expected_noise, marginal_entropy, distance_alone, expected_gain, most_uncertain, random_boundary, random_window]
windows: 8
budgets: [10, 20, 30, 40, 50]  # of polygon vertices, at which the rules are compared
window_side: 25
samples: 12  # for expected_gain and most_uncertain
pixel_samples: 40  # with the talk's noise on pixels alone, for expected_noise and marginal_entropy
