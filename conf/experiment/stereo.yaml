name: stereo

# A rectified pair, and the left view's true disparities. Left empty: the motorcycle in scikit-image.
left: ""
right: ""
truth: ""  # a grey image, a PFM or a .npy file; 0, inf and NaN mean unknown
truth_scale: 1.0  # what a disparity of one pixel is stored as; 256 for KITTI

shrink: 2  # by averaging. The next three keys count pixels of the shrunk views.
labels: 32  # disparities, from 0 on
smoothing: 2.0  # what neighbours pay for each disparity by which they differ, up to two
tolerance: 1.0  # a disparity that is further from the truth is wrong

samples: 24
tiles: 5  # along each side; the claims are paired over them
