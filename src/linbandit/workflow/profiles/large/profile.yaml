# 100 times the replications, in results/large/.
configfile: overrides.yaml  # not `config`, which a user's --config would replace
cores: all
scheduler: greedy
force-use-threads: true
keep-going: true
rerun-incomplete: true
show-failed-logs: true
set-resources:  # these rules hold an experiment's whole table
  simulate: {mem_mb: 4000}
  judge: {mem_mb: 16000, runtime: 60}
  figure: {mem_mb: 16000, runtime: 60}
  table: {mem_mb: 16000, runtime: 60}
