name: partition_bounds

# The 10x10 instances of Balog et al. 2017, by sign and coupling.
instances:
  - attractive-0.00
  - attractive-0.33
  - attractive-1.00
  - attractive-1.67
  - attractive-2.33
  - attractive-3.00
  - mixed-0.33
  - mixed-1.00
  - mixed-1.67
  - mixed-2.33
  - mixed-3.00
samples: 50000
