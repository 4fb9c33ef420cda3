"""What linear policies are built from: an estimate of θ* in its fastest form, and radii."""
