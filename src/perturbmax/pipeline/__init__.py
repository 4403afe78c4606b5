"""The steps that Snakemake and `perturbmax run` share: configs, shards, tables, figures and checks."""
