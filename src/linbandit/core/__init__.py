"""The contract: what a policy, an environment and a probe are, and what a policy is told."""
