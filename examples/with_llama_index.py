"""A LlamaIndex agent that cannot spend more than 50 cents.

It needs OPENAI_API_KEY, and the package llama-index-llms-openai.
"""

import asyncio

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI

import haltwire
from haltwire.adapters.llama_index import govern


def weather(city: str) -> str:
    """Today's weather in a city."""
    return f"Sunny in {city}."


agent = govern(FunctionAgent(llm=OpenAI("gpt-4o-mini"), tools=[weather]))


async def main() -> None:
    async with haltwire.run("weather", dollars=0.50) as run:
        print(await agent.run("Do I need an umbrella in Oslo?"))
        print(f"Spent ${(await run.status()).usage.dollars}")


asyncio.run(main())
