"""Measurements that see the true parameter, which policies never do. One file for each."""
