name: full
shards: 16  # jobs for each experiment; it never changes a table
