couplings: [0, 1, 4]
instances: 3
samples: 2000
plug_in_instances: 2
plug_in_samples: [10, 1000, 30000]
