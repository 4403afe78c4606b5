name: smoke
shards: 1  # jobs for each experiment; it never changes a table
