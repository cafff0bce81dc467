"""Slack's limits, in characters."""

TEXT = 4000
"""A new message may have more, but then it could not be updated."""
MARKDOWN = 12_000
SECTION = 3000
COMMAND = 8000
"""Ours. With every character spelled out, it still fits in one message."""
