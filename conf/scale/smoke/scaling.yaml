sides: [5, 32]
couplings: [1]
pixels: 10000
