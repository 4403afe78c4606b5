couplings: [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4]
instances: 200
samples: 1000000
plug_in_instances: 100
