variables: 10
sizes: [16, 64, 256, 1024, 4096]
largest_lp_size: 1024
instances: 20
penalties: [0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
coupling: 0.17
