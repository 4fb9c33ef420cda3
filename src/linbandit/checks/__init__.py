"""Claims, verdicts and the report. Nothing here knows of bandits."""
