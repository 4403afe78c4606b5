instances: 1
samples: 500
strengths: [0, 0.4]
