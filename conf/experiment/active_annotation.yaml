name: active_annotation

# A folder with images/, scribbles/ and masks/. Left empty: composites of the free pictures in scikit-image.
photos: ""
count: 0  # use only the first so many; 0 is all

rules: [expected_gain, most_uncertain, random_boundary, random_window]
windows: 15
window_side: 41
samples: 12
