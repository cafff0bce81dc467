"""Slack's limits, in characters unless they count blocks."""

TEXT = 4000
"""A new message may have more, but then it could not be updated."""
MARKDOWN = 12_000
SECTION = 3000
HEADER = 150
BUTTON = 75
BLOCKS_IN_MESSAGE = 50
BLOCKS_IN_VIEW = 100
COMMAND = 8000
"""Ours. With every character spelled out, it still fits in one message."""
