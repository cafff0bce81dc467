"""A tool that is checked before it runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from llama_index.core.tools import BaseTool, FunctionTool, ToolOutput, adapt_to_async_tool

from haltwire.adapters.governing import Governing, checked_already
from haltwire.sdk.gate import Permit
from haltwire.sdk.portal import Pending


def checked(tools: Sequence[BaseTool], governing: Governing) -> list[BaseTool]:
    return [t if isinstance(t, CheckedTool) else CheckedTool(t, governing) for t in tools]


class CheckedTool(FunctionTool):
    """A `FunctionTool` whatever it wraps, since only those are given the workflow's context."""

    def __init__(self, tool: BaseTool, governing: Governing) -> None:
        self._tool = adapt_to_async_tool(tool)
        self._governing = governing
        self._metadata = tool.metadata
        self._function = tool.real_fn if isinstance(tool, FunctionTool) else None
        self.requires_context = getattr(tool, "requires_context", False)
        self.ctx_param_name = getattr(tool, "ctx_param_name", None)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_tool"), name)

    def call(self, *args: Any, **kwargs: Any) -> ToolOutput:
        with self._under(self._check(args, kwargs).wait()) as permit:
            output = self._tool.call(*args, **kwargs)
            permit.result = output.content
        return output

    async def acall(self, *args: Any, **kwargs: Any) -> ToolOutput:
        with self._under(await self._check(args, kwargs)) as permit:
            output = await self._tool.acall(*args, **kwargs)
            permit.result = output.content
        return output

    def __call__(self, *args: Any, **kwargs: Any) -> ToolOutput:
        return self.call(*args, **kwargs)

    def _check(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Pending[Permit]:
        names = self.metadata.get_parameters_dict()["properties"] if args else ()
        arguments = {**dict(zip(names, args, strict=False)), **kwargs}
        arguments.pop(self.ctx_param_name, None)
        return self._governing.check(self.metadata.get_name(), arguments, self._function)

    @contextmanager
    def _under(self, permit: Permit) -> Iterator[Permit]:
        with permit, checked_already(self.metadata.get_name(), self._function):
            yield permit
