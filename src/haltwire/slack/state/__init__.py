"""What the agent keeps, in a SQLite file of its own. Nothing else need survive a crash."""
