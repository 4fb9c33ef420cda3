"""Playing a policy round by round, from Python."""
