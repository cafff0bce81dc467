"""The frameworks that the Slack agent's stories are told on."""

BACKENDS = {"pydantic-ai": "anthropic:test-msg"}
"""Each with a scripted model whose format it speaks."""
