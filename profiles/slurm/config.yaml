# snakemake --profile profiles/slurm --config scale=full
# Add your cluster's slurm_account and slurm_partition under default-resources. Memory and time are in the Snakefile.
executor: slurm
jobs: 100
retries: 2  # a lost node costs only its shard
latency-wait: 60
rerun-incomplete: true
slurm-init-seconds-before-status-checks: 10
set-threads:
  shard: 1
