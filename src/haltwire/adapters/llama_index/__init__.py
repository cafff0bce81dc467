"""LlamaIndex: `govern` an agent, an `AgentWorkflow` or an LLM."""

from collections.abc import Mapping
from typing import TypeVar, cast

from haltwire.adapters.extras import needs_extra
from haltwire.adapters.governing import Governing
from haltwire.sdk.current import RunHandle

with needs_extra("llama-index"):
    from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent
    from llama_index.core.llms import LLM

    from haltwire.adapters.llama_index.agents import govern_agent, govern_workflow
    from haltwire.adapters.llama_index.llm import govern_llm

__all__ = ["govern"]

Subject = TypeVar("Subject", bound=AgentWorkflow | BaseWorkflowAgent | LLM)


def govern(
    subject: Subject, *, run: RunHandle | None = None, side_effects: Mapping[str, str] | None = None
) -> Subject:
    """Changes it and gives it back. An LLM that is bound to a `run` is a copy."""
    governing = Governing(run, side_effects or {})
    if isinstance(subject, AgentWorkflow):
        govern_workflow(subject, governing)
    elif isinstance(subject, BaseWorkflowAgent):
        govern_agent(subject, governing)
    elif isinstance(subject, LLM):
        return cast(Subject, govern_llm(subject, governing))
    else:
        raise TypeError(f"govern takes an agent, an AgentWorkflow or an LLM, not {type(subject)}.")
    return subject
