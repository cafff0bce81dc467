"""`haltwire run`. The *wrapper* is this process, and the *child* is the agent that it starts."""
