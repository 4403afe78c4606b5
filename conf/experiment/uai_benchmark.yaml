name: uai_benchmark

# A folder of NAME.uai files. NAME.uai.evid, NAME.uai.PR, NAME.uai.MAR and answers.csv are used where present.
models: ""
methods: [auto, smc, perturb-max]
solvers: [auto, max-product, lp, branch-and-cut, annealing]
time_limit: 10  # seconds for each model, question and method
