# A first look at the headline claims, in results/quick/.
configfile: overrides.yaml  # not `config`, which a user's --config would replace
cores: all
scheduler: greedy
force-use-threads: true
keep-going: true
rerun-incomplete: true
show-failed-logs: true
