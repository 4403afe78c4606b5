cores: all
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy  # the default starts an integer-program solver for every scheduling decision
