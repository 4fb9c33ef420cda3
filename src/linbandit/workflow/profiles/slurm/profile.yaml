# Each job becomes a Slurm job. Add your site's account and partition: see docs/clusters.md.
executor: slurm
jobs: 100
latency-wait: 60  # a shared file system may show a new file late
