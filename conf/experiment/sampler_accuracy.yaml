name: sampler_accuracy

methods: [perturb-max, block perturb-max, gibbs, metropolis, swendsen-wang, smc]
block_side: 2

# Marginal error on attractive spin glasses.
side: 10
couplings: [0.5, 1, 2, 3]
instances: 3
samples: 8000
particles: 1024  # of SMC, which takes `steps` steps
steps: 300

# Total variation, on a grid small enough to count.
small_side: 3
small_samples: 20000

# Error against time.
time_coupling: 2
time_limits: [0.03, 0.1, 0.3, 1]

# The same couplings with and without data terms.
data_couplings: [1, 3]
data_instances: 12

# Fitting random interior points of the marginal polytope of four binary variables.
polytope_points: 8
polytope_steps: 400
