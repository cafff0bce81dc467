"""An `AgentLoop` whose every run is a governed one."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from agent_rt import AgentConfig, AgentLoop, AgentRunResult, ModelMessage, ModelStreamEvent

from haltwire.adapters.agent_rt.messages import prompt_in, text_of
from haltwire.adapters.agent_rt.scopes import Scopes


class GovernedAgentLoop:
    """Made by `govern_loop`. Keywords and results are the loop's own."""

    def __init__(self, governance: Scopes, inner: AgentLoop) -> None:
        self.governance = governance
        self.inner = inner

    async def run(
        self, agent: AgentConfig, messages: Sequence[ModelMessage], **options: Any
    ) -> AgentRunResult:
        return await self._governed(self.inner.run, agent, messages, **options)

    async def run_streaming(
        self,
        agent: AgentConfig,
        messages: Sequence[ModelMessage],
        on_event: Callable[[ModelStreamEvent], Awaitable[None]],
        **options: Any,
    ) -> AgentRunResult:
        return await self._governed(self.inner.run_streaming, agent, messages, on_event, **options)

    async def _governed(
        self,
        method: Callable[..., Awaitable[AgentRunResult]],
        agent: AgentConfig,
        messages: Sequence[ModelMessage],
        *more: object,
        **options: Any,
    ) -> AgentRunResult:
        checkpoint = options.get("resume_checkpoint")
        prompt = prompt_in(checkpoint.messages if checkpoint else messages)
        async with self.governance.run_scope(prompt, model=agent.model.model) as run:
            result = await method(agent, messages, *more, **options)
            run.output = {
                "result": result.final_response and text_of(result.final_response.message),
                "termination_reason": result.termination_reason,
                "turns": result.turns,
                "tool_calls": result.tool_calls,
                "total_tokens": result.total_tokens,
            }
        return result
