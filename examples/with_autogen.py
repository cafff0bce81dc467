"""An AutoGen agent that cannot spend more than 50 cents.

It needs OPENAI_API_KEY, and the package autogen-ext[openai].
"""

import asyncio

from autogen_ext.models.openai import OpenAIChatCompletionClient

import haltwire
from haltwire.adapters.autogen import GovernedAgent


def weather(city: str) -> str:
    """Today's weather in a city."""
    return f"Sunny in {city}."


client = OpenAIChatCompletionClient(model="gpt-4o-mini")
agent = GovernedAgent("forecaster", client, tools=[weather], max_tool_iterations=5)


async def main() -> None:
    async with haltwire.run("weather", dollars=0.50) as run:
        result = await agent.run(task="Do I need an umbrella in Oslo?")
        print(result.messages[-1].to_text())
        print(f"Spent ${(await run.status()).usage.dollars}")
    await client.close()


asyncio.run(main())
