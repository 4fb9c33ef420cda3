"""A checked reproduction of two papers on linear bandits, on a vectorised simulator."""
