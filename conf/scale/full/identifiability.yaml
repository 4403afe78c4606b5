variables: 8
clamp_instances: 5000
dropped_repeats: 200
