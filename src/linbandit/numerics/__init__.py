"""Elementary functions, the generator, vectors, least squares and the solver on the ball."""
