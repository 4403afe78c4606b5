name: identities

# Mixed 2x3 spin glasses.
coupling: 2
instances: 4
samples: 50000  # for each model, and for each entry of the gradient
step: 0.01  # of the central differences

# The deviation of the fields, or the limit of the couplings, of models near the uniform distribution.
strengths: [0, 0.05, 0.1, 0.2, 0.4]
