methods: [perturb-max, gibbs, swendsen-wang]
side: 4
couplings: [1]
instances: 2
samples: 500
small_samples: 2000
time_limits: [0.02]
data_couplings: [2]
data_instances: 2
polytope_points: 1
polytope_steps: 30
