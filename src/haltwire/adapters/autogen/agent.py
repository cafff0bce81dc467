"""An `AssistantAgent` whose model is governed and whose tools are checked."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import BaseChatMessage, ToolCallExecutionEvent
from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient
from autogen_core.tools import (
    BaseTool,
    FunctionTool,
    StaticStreamWorkbench,
    TextResultContent,
    ToolResult,
    ToolSchema,
    Workbench,
)
from pydantic import BaseModel

from haltwire.adapters.autogen.client import GovernedClient
from haltwire.adapters.governing import Governing, checked_already
from haltwire.sdk.current import RunHandle
from haltwire.sdk.errors import Blocked


class GovernedAgent(AssistantAgent):
    """It takes what `AssistantAgent` takes."""

    def __init__(
        self,
        name: str,
        model_client: ChatCompletionClient,
        *,
        tools: Sequence[BaseTool[Any, Any] | Callable[..., Any]] | None = None,
        workbench: Workbench | Sequence[Workbench] | None = None,
        run: RunHandle | None = None,
        side_effects: Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        if tools and workbench:
            raise ValueError("Give the agent `tools` or a `workbench`, and not both.")
        made = [tool if isinstance(tool, BaseTool) else _Function(tool) for tool in tools or ()]
        if len({tool.name for tool in made}) < len(made):
            raise ValueError("Two of the agent's tools have the same name. Rename one.")
        functions = {tool.name: tool.function for tool in made if isinstance(tool, _Function)}
        workbench = workbench or StaticStreamWorkbench(made)
        self._governing = Governing(run, side_effects or {})
        self._failures: list[BaseException] = []
        benches = [
            _CheckedWorkbench(bench, self._governing, functions, self._failures)
            for bench in (workbench if isinstance(workbench, Sequence) else [workbench])
        ]
        super().__init__(name, GovernedClient(model_client, run=run), workbench=benches, **options)

    async def on_messages_stream(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> AsyncGenerator[Any, None]:
        self._failures.clear()
        async with aclosing(super().on_messages_stream(messages, cancellation_token)) as events:
            async for event in events:
                yield event
                if isinstance(event, ToolCallExecutionEvent):
                    if self._failures:
                        raise self._failures[0]
                    self._governing.gate.raise_if_halted()


class _Function(FunctionTool):
    """AutoGen would call a plain function on a thread where no run is current."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, description=function.__doc__ or "")
        self.function = function

    async def run(self, args: BaseModel, cancellation_token: CancellationToken) -> Any:
        if inspect.iscoroutinefunction(self.function):
            return await super().run(args, cancellation_token)
        arguments = dict(args)
        if "cancellation_token" in inspect.signature(self.function).parameters:
            arguments["cancellation_token"] = cancellation_token
        return await asyncio.to_thread(self.function, **arguments)


class _CheckedWorkbench(StaticStreamWorkbench):
    """Of that class whatever it wraps, since an agent takes streamed results from no other.

    An agent whose workbench raises waits for ever, so errors are left in `failures` for it.
    """

    def __init__(
        self,
        bench: Workbench,
        governing: Governing,
        functions: Mapping[str, Callable[..., Any]],
        failures: list[BaseException],
    ) -> None:
        super().__init__([])
        self._bench = bench
        self._governing = governing
        self._functions = functions
        self._failures = failures

    async def list_tools(self) -> list[ToolSchema]:
        return await self._bench.list_tools()

    async def call_tool_stream(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        cancellation_token: CancellationToken | None = None,
        call_id: str | None = None,
    ) -> AsyncGenerator[Any, None]:
        bench, function = self._bench, self._functions.get(name)
        try:
            checking = asyncio.ensure_future(self._governing.check(name, arguments or {}, function))
            if cancellation_token:
                cancellation_token.link_future(checking)
            permit = await checking
        except (Exception, asyncio.CancelledError) as error:
            if not isinstance(error, Blocked):
                self._failures.append(error)
            why = TextResultContent(content=str(error))
            yield ToolResult(name=name, result=[why], is_error=True)
            return
        with permit, checked_already(name, function):
            if isinstance(bench, StaticStreamWorkbench):
                async for event in bench.call_tool_stream(
                    name, arguments, cancellation_token, call_id
                ):
                    yield event
            else:
                yield (event := await bench.call_tool(name, arguments, cancellation_token, call_id))
            permit.result = event.to_text()
            if event.is_error:
                permit.report(error=RuntimeError(permit.result))
