name: default
shards: 2  # jobs for each experiment; it never changes a table
