"""The OpenAI Agents SDK, on the Responses format."""

from agents import Agent, OpenAIResponsesModel, RunConfig, Runner, function_tool
from openai import AsyncOpenAI

from haltwire.adapters.openai_agents import govern

UNTRACED = RunConfig(tracing_disabled=True)


async def drive(task):
    options = {
        "base_url": f"{task.address}/v1",
        "api_key": task.api_key,
        "max_retries": task.retries,
    }
    async with AsyncOpenAI(**options) as client:
        model = OpenAIResponsesModel("test-chat", client)
        agent = Agent("tidier", model=model, tools=[function_tool(task.shell)])
        config = govern(agent, UNTRACED, side_effects=task.side_effects)
        if not task.stream:
            return (await Runner.run(agent, task.prompt, run_config=config)).final_output
        result = Runner.run_streamed(agent, task.prompt, run_config=config)
        async for _ in result.stream_events():
            pass
        return result.final_output
