"""AutoGen: `GovernedAgent` for `AssistantAgent`, and `GovernedClient` wherever a model is used."""

from haltwire.adapters.extras import needs_extra

with needs_extra("autogen"):
    from haltwire.adapters.autogen.agent import GovernedAgent
    from haltwire.adapters.autogen.client import GovernedClient

__all__ = ["GovernedAgent", "GovernedClient"]
