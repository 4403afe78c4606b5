name: scaling

# Square attractive spin glasses.
sides: [5, 10, 32, 100, 316, 1000]
couplings: [0.5, 1, 2, 4]

# Each timing covers at least this many pixels, and is the fastest of some rounds. A cut of over 2 s is timed once.
pixels: 300000
rounds: 2
