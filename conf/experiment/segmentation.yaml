name: segmentation

# A folder with images/, scribbles/ and masks/. Left empty: composites of the free pictures in scikit-image.
photos: ""
count: 0  # use only the first so many; 0 is all

samples: 20
pixel_samples: 100  # with the talk's noise on pixels alone, for the ablation
grabcut_rounds: 5
pictures: 2  # photographs whose thumbnails go into the figure
