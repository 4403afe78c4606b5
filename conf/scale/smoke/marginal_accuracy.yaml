side: 3
couplings: [1]
families: [digits]
instances: 2
samples: 200
