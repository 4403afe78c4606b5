"""Config to table. Experiment NAME is the module `_NAME`, with a `Config` dataclass and `tasks(config)`."""
