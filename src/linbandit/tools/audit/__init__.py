"""The papers' checks, turned on a user's radius or policy."""
