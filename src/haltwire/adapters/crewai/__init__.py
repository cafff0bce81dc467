"""CrewAI: `govern` a crew, an agent or an LLM."""

from collections.abc import Mapping
from typing import Any, TypeVar

from haltwire.adapters.extras import needs_extra
from haltwire.adapters.governing import Governing
from haltwire.sdk.current import RunHandle

with needs_extra("crewai"):
    from crewai import Agent, BaseLLM, Crew
    from crewai.utilities.converter import Converter
    from crewai.utilities.llm_utils import create_llm
    from crewai.utilities.string_utils import sanitize_tool_name

    from haltwire.adapters.crewai import hooks
    from haltwire.adapters.crewai.llm import GovernedLlm
    from haltwire.adapters.subclassing import governed

__all__ = ["govern"]

Subject = TypeVar("Subject", bound=Crew | Agent | BaseLLM)

_MODELS = ("llm", "function_calling_llm", "manager_llm", "planning_llm", "chat_llm")


def govern(
    subject: Subject, *, run: RunHandle | None = None, side_effects: Mapping[str, str] | None = None
) -> Subject:
    """Changes it and gives it back. An LLM that is bound to a `run` is a copy."""
    effects = {sanitize_tool_name(name): effect for name, effect in (side_effects or {}).items()}
    governing = Governing(run, effects)
    hooks.install()
    if isinstance(subject, BaseLLM):
        return governed(subject, GovernedLlm, governing)
    if not isinstance(subject, Crew | Agent):
        raise TypeError(f"govern takes a Crew, an Agent or an LLM, not {type(subject)}.")
    _govern_models(subject, governing)
    if isinstance(subject, Crew):
        for agent in (*subject.agents, subject.manager_agent, *(t.agent for t in subject.tasks)):
            _govern_models(agent, governing)
        for task in subject.tasks:
            task.converter_cls = task.converter_cls or _Converter
    return subject


def _govern_models(owner: object, governing: Governing) -> None:
    for name in _MODELS:
        if (given := getattr(owner, name, None)) and (llm := create_llm(given)):
            setattr(owner, name, governed(llm, GovernedLlm, governing))


class _Converter(Converter):
    """CrewAI's own repairs a task's JSON through a client that it makes on the side."""

    def to_json(self, current_attempt: int = 1) -> Any:
        return self.to_pydantic(current_attempt).model_dump_json()

    async def ato_json(self, current_attempt: int = 1) -> Any:
        return (await self.ato_pydantic(current_attempt)).model_dump_json()
