"""haltwire: a governance runtime for AI agents. Importing it loads nothing else."""

__version__ = "0.2.0"
