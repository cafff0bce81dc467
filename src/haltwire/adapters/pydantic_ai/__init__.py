"""Pydantic AI: `Agent(model, capabilities=[Haltwire()])`."""

from haltwire.adapters.extras import needs_extra

with needs_extra("pydantic-ai"):
    from haltwire.adapters.pydantic_ai.capability import Haltwire
    from haltwire.adapters.pydantic_ai.model import GovernedModel

__all__ = ["GovernedModel", "Haltwire"]
