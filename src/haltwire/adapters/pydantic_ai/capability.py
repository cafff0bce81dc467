"""The capability that governs an agent's model, its tools and its output functions."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import ModelRetry, RunContext
from pydantic_ai.capabilities import (
    AbstractCapability,
    CapabilityOrdering,
    WrapOutputProcessHandler,
)
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.models import Model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.output import OutputContext
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset, ToolsetTool, WrapperToolset

from haltwire.adapters.governing import Governing, checked_already
from haltwire.adapters.pydantic_ai.model import GovernedModel
from haltwire.adapters.reading import arguments_in
from haltwire.sdk.current import RunHandle
from haltwire.sdk.errors import Blocked


@dataclass(kw_only=True)
class Haltwire(AbstractCapability[Any]):
    run: RunHandle | None = None
    """By default, the one that is current at each call."""
    side_effects: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        """So that what is checked is what is sent or run, whatever other capabilities change."""
        return CapabilityOrdering(position="innermost")

    def get_wrapper_model(self, model: Model) -> Model:
        if isinstance(model, FallbackModel):  # Each attempt has its own price.
            model = copy(model)
            model.models = [self.get_wrapper_model(each) for each in model.models]
            return model
        return model if isinstance(model, GovernedModel) else GovernedModel(model, self.run)

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GovernedToolset(toolset, Governing(self.run, self.side_effects))

    async def wrap_output_process(
        self,
        ctx: RunContext[Any],
        *,
        output_context: OutputContext,
        output: Any,
        handler: WrapOutputProcessHandler,
    ) -> Any:
        """An output function is a tool in all but name, and passes no toolset."""
        if not output_context.has_function:
            return await handler(output)
        if ctx.partial_output:
            raise ModelRetry("An output function runs only once its arguments are whole.")
        name, call = output_context.function_name or "output", output_context.tool_call
        arguments = arguments_in(call.args if call else output)
        try:
            with await Governing(self.run, self.side_effects).check(name, arguments) as permit:
                permit.result = await handler(output)
        except Blocked as blocked:
            raise ModelRetry(str(blocked)) from None
        return permit.result


@dataclass
class _GovernedToolset(WrapperToolset[Any]):
    governing: Governing

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        own = tool.toolset.tools.get(name) if isinstance(tool.toolset, FunctionToolset) else None
        function = own.function if own else None
        try:
            permit = await self.governing.check(name, tool_args, function)
            with permit, checked_already(name, function):
                permit.result = await self.wrapped.call_tool(name, tool_args, ctx, tool)
        except Blocked as blocked:
            raise ToolFailed(str(blocked)) from None
        return permit.result
