"""What a program holds: the maker of wrappers and of runs."""

from copy import copy
from typing import Any, Self

from agent_rt import AgentLoop, ModelProvider, StreamingModelProvider, ToolExecutor, ToolRegistry

from haltwire.adapters.agent_rt.loop import GovernedAgentLoop
from haltwire.adapters.agent_rt.providers import (
    GovernedModelProvider,
    GovernedStreamingModelProvider,
)
from haltwire.adapters.agent_rt.scopes import Scopes
from haltwire.adapters.agent_rt.tools import GovernedToolExecutor, GovernedToolRegistry

_WRAPPERS = (GovernedAgentLoop, GovernedModelProvider, GovernedToolExecutor, GovernedToolRegistry)


class Governance(Scopes):
    """One serves any number of loops and concurrent runs. Nothing is wrapped by it twice."""

    def govern_loop(self, loop: AgentLoop) -> GovernedAgentLoop:
        """The original loop is left as it was."""
        # A new loop would not know a wrapped `Toolbase` for one, and would lose its filter.
        governed = copy(self._bare(loop))
        registry = self._bare(governed.tool_registry)
        governed.provider = self.wrap_provider(governed.provider)
        if (executor := self._bare(governed.tool_executor)) is not None:
            governed.tool_executor = GovernedToolExecutor(self, executor, registry)
        if registry is not None:
            governed.tool_registry = GovernedToolRegistry(self, registry, has_timed_executor=True)
        return GovernedAgentLoop(self, governed)

    def wrap_provider(self, provider: ModelProvider) -> GovernedModelProvider:
        """It can stream exactly if the provider can."""
        if isinstance(provider := self._bare(provider), StreamingModelProvider):
            return GovernedStreamingModelProvider(self, provider)
        return GovernedModelProvider(self, provider)

    def wrap_tool_registry(self, registry: ToolRegistry) -> GovernedToolRegistry:
        return GovernedToolRegistry(self, self._bare(registry))

    def wrap_tool_executor(self, executor: ToolExecutor) -> GovernedToolExecutor:
        return GovernedToolExecutor(self, self._bare(executor))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _bare(self, part: Any) -> Any:
        """Agent-RT's own object, if this is one of our wrappers around it."""
        return part.inner if isinstance(part, _WRAPPERS) and part.governance is self else part
