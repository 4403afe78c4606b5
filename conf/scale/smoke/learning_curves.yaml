variables: 3
sizes: [16]
instances: 2
penalties: [0.1]
test_size: 100
epsilons: [0.01]
