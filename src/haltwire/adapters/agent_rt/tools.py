"""A tool registry and a tool executor that are checked before each call, and reported after.

The loop would count a wait for a person toward a tool's timeout. So it is shown none, and the
timeout is kept around the tool's body alone.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from agent_rt import (
    CancellationToken,
    RegisteredTool,
    ToolCall,
    ToolDefinition,
    ToolExecutor,
    ToolRegistry,
    ToolTimeoutError,
    tool_execution_limits_from_env,
)

from haltwire.adapters.agent_rt.runs import require_run
from haltwire.adapters.agent_rt.scopes import Scopes

Result = TypeVar("Result")


async def govern_tool_call(
    governance: Scopes,
    call: ToolCall,
    invoke: Callable[[], Awaitable[Result]],
    *,
    side_effect: str | None = None,
) -> Result:
    """Await `invoke()` if the call is allowed. What it returns or raises is passed on."""
    run = require_run(governance)
    if call.name in governance.skipped_tools:
        run.raise_if_closed()
        return await invoke()
    row = run.tool_row(call, governance.side_effects.get(call.name, side_effect))
    async with run.row(row), run.interruptible():
        run.raise_if_halted()
        with row.bound():
            row.result = result = await invoke()
    return result


class GovernedToolRegistry:
    """Around a `ToolRegistry` or a `Toolbase`, which times its own handlers."""

    def __init__(
        self, governance: Scopes, inner: ToolRegistry, *, has_timed_executor: bool = False
    ) -> None:
        self.governance = governance
        self.inner = inner
        self._has_timed_executor = has_timed_executor

    @property
    def version(self) -> object:
        return self.inner.version

    def definitions(self, *args: Any, **kwargs: Any) -> Sequence[ToolDefinition]:
        return tuple(self.inner.definitions(*args, **kwargs))

    def get(self, name: str) -> RegisteredTool:
        tool = self.inner.get(name)
        if not (tool.handler or tool.contextual_handler or self._has_timed_executor):
            return tool
        no_timeout = None if _default_timeout() is None else math.inf
        return replace(tool, definition=replace(tool.definition, timeout_seconds=no_timeout))

    async def execute(
        self,
        call: ToolCall,
        cancellation_token: CancellationToken | None = None,
        request_context: Mapping[str, Any] | None = None,
    ) -> Any:
        invoke = partial(self.inner.execute, call, cancellation_token, request_context)
        return await _registered_call(self.governance, self.inner, call, invoke)

    def __getattr__(self, name: str) -> Any:
        if name == "inner" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.inner, name)


class GovernedToolExecutor:
    """With the loop's `registry`, it knows its tools' side effects and keeps their timeouts."""

    def __init__(
        self, governance: Scopes, inner: ToolExecutor, registry: ToolRegistry | None = None
    ) -> None:
        self.governance = governance
        self.inner = inner
        self._registry = registry

    async def execute(
        self, call: ToolCall, cancellation_token: CancellationToken | None = None
    ) -> Any:
        token = () if cancellation_token is None else (cancellation_token,)
        invoke = partial(self.inner.execute, call, *token)
        if self._registry is None:
            return await govern_tool_call(self.governance, call, invoke)
        timed = partial(_timed, self._registry.get(call.name).definition, call, invoke)
        return await _registered_call(self.governance, self._registry, call, timed)


async def _registered_call(
    governance: Scopes,
    registry: ToolRegistry,
    call: ToolCall,
    invoke: Callable[[], Awaitable[object]],
) -> object:
    side_effect = registry.get(call.name).definition.side_effect
    try:
        return await govern_tool_call(governance, call, invoke, side_effect=side_effect)
    except ToolTimeoutError as late:
        if _default_timeout() is None:
            raise
        # The loop was shown an endless timeout, and would tell the model that one.
        about = {"tool": call.name, "timeout_seconds": late.timeout_seconds}
        return {"error": {"type": "tool_timeout", **about}}


async def _timed(
    tool: ToolDefinition, call: ToolCall, invoke: Callable[[], Awaitable[Result]]
) -> Result:
    seconds = _default_timeout() if tool.timeout_seconds is None else tool.timeout_seconds
    if seconds is None:
        return await invoke()
    try:
        return await asyncio.wait_for(invoke(), seconds)
    except TimeoutError as error:
        raise ToolTimeoutError(call.name, seconds) from error


def _default_timeout() -> float | None:
    seconds: float | None = tool_execution_limits_from_env().timeout_seconds
    return seconds
