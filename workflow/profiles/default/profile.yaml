cores: all
scheduler: greedy  # the default starts a solver for every decision
keep-going: true  # the report and the other figures outlive a failed job
rerun-incomplete: true
show-failed-logs: true
