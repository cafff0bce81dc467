"""The guardrails that check an agent's tools. Under any other configuration they do nothing."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)

from haltwire.adapters.governing import permitted
from haltwire.adapters.openai_agents.model import GovernedModel
from haltwire.adapters.reading import arguments_in
from haltwire.sdk.errors import Blocked, HaltwireError
from haltwire.sdk.gate import Permit
from haltwire.sdk.tools import PERMITTED

_NAME = "haltwire"
_PERMIT: ContextVar[Permit | None] = ContextVar("haltwire.permit", default=None)
"""Each tool call has a task of its own, so nothing needs resetting."""


def guard_all(first: Agent[Any]) -> None:
    found = [first]
    for agent in found:
        guard([*agent.tools, *agent.mcp_servers])
        led_to = [*agent.handoffs, *(getattr(t, "_agent_instance", None) for t in agent.tools)]
        found += [a for a in led_to if isinstance(a, Agent) and all(a is not b for b in found)]


def guard(tools: Iterable[Any]) -> None:
    """An MCP server passes its guardrails on to its tools."""
    for tool in tools:
        if not hasattr(tool, "tool_input_guardrails"):
            continue
        before = [each for each in tool.tool_input_guardrails or () if each.name != _NAME]
        after = [each for each in tool.tool_output_guardrails or () if each.name != _NAME]
        # The check is the last word before the tool, and the report the first after it.
        tool.tool_input_guardrails = [*before, ToolInputGuardrail(_Check(tool).ask, _NAME)]
        tool.tool_output_guardrails = [ToolOutputGuardrail(_report, _NAME), *after]


class _Check:
    def __init__(self, tool: object) -> None:
        self._function = getattr(tool, "__wrapped__", None) if type(tool) is FunctionTool else None
        self._config_of_agent = getattr(tool, "_resolve_agent_tool_run_config", None)

    async def ask(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        config, name = data.context.run_config, data.context.tool_name
        _PERMIT.set(None)
        if config is None or not isinstance(config.model, GovernedModel):
            return ToolGuardrailFunctionOutput.allow()
        if self._config_of_agent:
            if not isinstance(self._config_of_agent(config).model, GovernedModel):
                raise HaltwireError(
                    f"The agent behind the tool {name!r} has a `run_config` of its own, so "
                    "it would not be governed. Give `as_tool` `run_config=govern(agent, config)`."
                )
        arguments = arguments_in(data.context.tool_arguments)
        try:
            _PERMIT.set(await config.model.governing.check(name, arguments, self._function))
        except Blocked as blocked:
            return ToolGuardrailFunctionOutput.reject_content(str(blocked))
        PERMITTED.set(permitted(name, self._function))
        return ToolGuardrailFunctionOutput.allow()


def _report(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    if permit := _PERMIT.get():
        permit.report(data.output)
    return ToolGuardrailFunctionOutput.allow()
