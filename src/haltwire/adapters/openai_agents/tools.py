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
    ToolOriginType,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)
from agents.tool import get_function_tool_origin

from haltwire.adapters.governing import permitted
from haltwire.adapters.openai_agents.model import GovernedModel
from haltwire.adapters.reading import arguments_in
from haltwire.sdk.errors import Blocked, HaltwireError
from haltwire.sdk.gate import Permit
from haltwire.sdk.tools import PERMITTED

_NAME = "haltwire"
_PERMIT: ContextVar[Permit | None] = ContextVar("haltwire.permit", default=None)
"""Each tool call has a task of its own, so nothing needs resetting."""


def as_tool(
    agent: Agent[Any], tool_name: str | None, tool_description: str | None, **options: Any
) -> FunctionTool:
    """`agent.as_tool`, whose own result does not show whether the agent would be governed."""
    config = options.get("run_config")
    if config is not None and not isinstance(getattr(config, "model", None), GovernedModel):
        raise HaltwireError(
            f"The agent {agent.name!r} would not be governed under a `run_config` of its own. "
            "Give `as_tool` `run_config=govern(agent, config)`."
        )
    tool = agent.as_tool(tool_name, tool_description, **options)
    tool.tool_input_guardrails = [_Guardrail(tool, agent)]
    return tool


def guard_all(first: Agent[Any]) -> None:
    found = [first]
    for agent in found:
        guard([*agent.tools, *agent.mcp_servers])
        led_to = [*agent.handoffs, *map(_agent_behind, agent.tools)]
        found += [a for a in led_to if isinstance(a, Agent) and all(a is not b for b in found)]


def guard(tools: Iterable[Any]) -> None:
    """An MCP server passes its guardrails on to its tools."""
    for tool in tools:
        if not hasattr(tool, "tool_input_guardrails"):
            continue
        before = [each for each in tool.tool_input_guardrails or () if each.name != _NAME]
        after = [each for each in tool.tool_output_guardrails or () if each.name != _NAME]
        # The check is the last word before the tool, and the report the first after it.
        tool.tool_input_guardrails = [*before, _Guardrail(tool, _agent_behind(tool))]
        tool.tool_output_guardrails = [ToolOutputGuardrail(_report, _NAME), *after]


def _agent_behind(tool: object) -> Agent[Any] | None:
    if not isinstance(tool, FunctionTool):
        return None
    ours = (each for each in tool.tool_input_guardrails or () if isinstance(each, _Guardrail))
    agent, origin = next((each.agent for each in ours), None), get_function_tool_origin(tool)
    if agent is None and origin and origin.type is ToolOriginType.AGENT_AS_TOOL:
        raise HaltwireError(
            f"haltwire cannot tell whether the agent behind the tool {tool.name!r} is governed. "
            "Make that tool with `as_tool(agent, ...)` from haltwire.adapters.openai_agents."
        )
    return agent


class _Guardrail(ToolInputGuardrail[Any]):
    def __init__(self, tool: object, agent: Agent[Any] | None) -> None:
        super().__init__(_Check(tool).ask, _NAME)
        self.agent = agent


class _Check:
    def __init__(self, tool: object) -> None:
        self._function = getattr(tool, "__wrapped__", None) if type(tool) is FunctionTool else None

    async def ask(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        config, name = data.context.run_config, data.context.tool_name
        _PERMIT.set(None)
        if config is None or not isinstance(config.model, GovernedModel):
            return ToolGuardrailFunctionOutput.allow()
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
