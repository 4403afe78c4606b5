name: marginal_accuracy

# Square spin glasses: fields N(0,1); couplings U[0,C] (attractive) or U[-C,C] (mixed).
side: 10
signs: [attractive, mixed]
couplings: [0.5, 1, 2, 3]

# Pseudo-max models of Yeast's test rows; Ising grids of handwritten digits; patches of segmentation models.
families: [yeast, digits, photographs]

instances: 30  # of each sign and coupling, and of each family
samples: 8000

# The noise is gumbel, logistic or normal, times the scale. A row is called a bound only where a proof covers them.
noise: gumbel
scale: 1
