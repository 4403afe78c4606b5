defaults:
  - experiment: entropy_bounds
  - scale: default
  # A scale's own settings for the experiment, such as scale/smoke/entropy_bounds.yaml, where there are any.
  - optional scale@experiment: ${scale}/${experiment}
  - _self_
  - override hydra/job_logging: none

seed: 0

hydra:
  # Microseconds keep two runs of the same second apart.
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  job:
    name: run
  hydra_logging:
    handlers:
      console:
        stream: ext://sys.stderr
    root:
      level: WARNING
    loggers:
      hydra:
        level: INFO
  help:
    template: |
      usage: perturbmax run experiment=NAME [scale=NAME] [KEY=VALUE ...] [-m]
             perturbmax run NAME.py [scale=NAME] [KEY=VALUE ...] [-m]

      Run one experiment, ours or your own, and write its table, record and figure to a new folder under outputs/.
      With -m, KEY=a,b sweeps over the values, under multirun/.

      $APP_CONFIG_GROUPS
      The keys, with their present values:

      $CONFIG
