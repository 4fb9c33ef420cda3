"""Every bound that the two papers print, as a function."""
