"""The `linbandit` command, and the entry point of the workflow's jobs."""
