"""Other ways to play the workloads. Each maps (horizon, replications) to final regrets."""
