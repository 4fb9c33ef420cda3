"""Plumbing that several layers use, and that uses none."""
