time_limit: 60
