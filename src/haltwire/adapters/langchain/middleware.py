"""The middleware that governs an agent, and the two parts of a graph that is built by hand."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from haltwire.adapters.governing import Function, Governing, checked_already
from haltwire.adapters.langchain.model import GovernedChatModel
from haltwire.adapters.langchain.watch import let_through
from haltwire.sdk.current import RunHandle
from haltwire.sdk.errors import Blocked

Outcome = ToolMessage | Command[Any]


class Haltwire(AgentMiddleware[Any, Any]):
    """List it last, so that what it checks is what is sent or run."""

    def __init__(self, *, run: RunHandle | None = None, side_effects: Mapping[str, str] = {}):
        self._governing = Governing(run, side_effects)

    def model(self, model: BaseChatModel) -> BaseChatModel:
        """Bind tools to what this gives, and not before."""
        if isinstance(model, GovernedChatModel):
            return model
        return GovernedChatModel(inner=model, governing=self._governing, profile=model.profile)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        wrap, awrap = self.wrap_tool_call, self.awrap_tool_call
        return ToolNode(tools, wrap_tool_call=wrap, awrap_tool_call=awrap, **options)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(request.override(model=self.model(request.model)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(request.override(model=self.model(request.model)))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]
    ) -> Outcome:
        call, function = request.tool_call, _function_of(request)
        try:
            permit = self._governing.check(call["name"], call["args"], function).wait()
            with permit, checked_already(call["name"], function), let_through(call["id"]):
                permit.result = _content_of(outcome := handler(request))
        except Blocked as blocked:
            return _refusal(request, blocked)
        return outcome

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        call, function = request.tool_call, _function_of(request, "coroutine")
        try:
            permit = await self._governing.check(call["name"], call["args"], function)
            with permit, checked_already(call["name"], function), let_through(call["id"]):
                permit.result = _content_of(outcome := await handler(request))
        except Blocked as blocked:
            return _refusal(request, blocked)
        return outcome


def _function_of(request: ToolCallRequest, preferred: str = "func") -> Function:
    return getattr(request.tool, preferred, None) or getattr(request.tool, "func", None)


def _content_of(outcome: Outcome) -> object:
    """Without the ids, which would make each repeat of a result look new."""
    return outcome.content if isinstance(outcome, ToolMessage) else outcome


def _refusal(request: ToolCallRequest, blocked: Blocked) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(str(blocked), name=call["name"], tool_call_id=call["id"], status="error")
