"""Slack's limits, in characters."""

MARKDOWN = 12_000
SECTION = 3000
COMMAND = 8000
"""Ours. With every character spelled out, it still fits in one message."""
