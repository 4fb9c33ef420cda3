"""The one loop, each replication's instance, threads, `simulate` and `sweep`."""
