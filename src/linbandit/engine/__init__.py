"""The one loop, each replication's instance, threads, and `simulate`."""
