"""The OpenAI Agents SDK: `Runner.run(agent, prompt, run_config=govern(agent))`.

A run's configuration is the one thing that hand-offs and agents used as tools inherit, so that is
where the adapter sits.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from haltwire.adapters.extras import needs_extra
from haltwire.adapters.governing import Governing
from haltwire.sdk.current import RunHandle

with needs_extra("openai-agents"):
    from agents import Agent, OpenAIProvider, RunConfig
    from openai import AsyncOpenAI

    from haltwire.adapters.openai_agents.model import GovernedModel
    from haltwire.adapters.openai_agents.tools import as_tool, guard, guard_all
    from haltwire.adapters.openai_agents.watch import watch

__all__ = ["as_tool", "govern"]


def govern(
    agent: Agent[Any],
    config: RunConfig | None = None,
    *,
    client: AsyncOpenAI | None = None,
    run: RunHandle | None = None,
    side_effects: Mapping[str, str] = {},
) -> RunConfig:
    """A copy of `config` under which `agent`, and each agent that it leads to, is governed.

    Models that are given by name are called with `client`. A model object does not show its own.
    """
    watch()
    guard_all(agent)  # A run that is resumed calls tools before it calls a model.
    config = config or RunConfig()
    if client:
        config = replace(config, model_provider=OpenAIProvider(openai_client=client))
    model = GovernedModel(config, Governing(run, side_effects), guard, client)
    return replace(config, model=model, call_model_input_filter=model.note_caller)
