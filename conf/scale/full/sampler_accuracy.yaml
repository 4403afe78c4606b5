couplings: [0.25, 0.5, 1, 1.5, 2, 3, 4]
instances: 30
samples: 100000
particles: 8192
small_samples: 200000
time_limits: [0.03, 0.1, 0.3, 1, 3, 10]
data_couplings: [0.5, 1, 2, 3]
data_instances: 30
polytope_points: 100
polytope_steps: 2000
