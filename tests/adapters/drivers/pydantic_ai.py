"""Pydantic AI, on Anthropic's format."""

from anthropic import AsyncAnthropic
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from haltwire.adapters.pydantic_ai import Haltwire


def model_at(address, api_key="made-up-key", max_retries=0):
    client = AsyncAnthropic(base_url=address, api_key=api_key, max_retries=max_retries)
    return AnthropicModel("test-msg", provider=AnthropicProvider(anthropic_client=client))


async def drive(task):
    model = model_at(task.address, task.api_key, task.retries)
    agent = Agent(
        model, tools=[task.shell], capabilities=[Haltwire(side_effects=task.side_effects)]
    )
    async with model.client:
        streaming = {"event_stream_handler": _listen} if task.stream else {}
        return (await agent.run(task.prompt, **streaming)).output


async def _listen(_, events):
    async for _ in events:
        pass
