"""What is built on the engine: agents, audits, summaries and plots."""
