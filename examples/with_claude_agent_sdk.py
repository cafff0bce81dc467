"""A Claude agent that cannot spend more than 50 cents. It needs ANTHROPIC_API_KEY."""

import asyncio

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage

import haltwire
from haltwire.adapters.claude_agent_sdk import query


async def main() -> None:
    options = ClaudeAgentOptions(model="claude-haiku-4-5", tools=["Glob", "Read"])
    async with haltwire.run("survey", dollars=0.50) as run:
        async for message in query(prompt="What is in this folder?", options=options):
            if isinstance(message, ResultMessage):
                print(message.result)
        print(f"Spent ${(await run.status()).usage.dollars}")


asyncio.run(main())
