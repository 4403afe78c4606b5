instances: 20
samples: 1000000
