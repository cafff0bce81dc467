"""The agent as a user of haltwire: its runs and their budgets, approvals, and the record."""
