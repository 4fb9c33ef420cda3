"""One folder for each paper, and in it one module for each figure or group of statements."""
