"""A Pydantic AI agent that cannot spend more than 50 cents. It needs OPENAI_API_KEY."""

from pydantic_ai import Agent

import haltwire
from haltwire.adapters.pydantic_ai import Haltwire


def weather(city: str) -> str:
    """Today's weather in a city."""
    return f"Sunny in {city}."


agent = Agent("openai:gpt-4o-mini", tools=[weather], capabilities=[Haltwire()])

with haltwire.run("weather", dollars=0.50) as run:
    print(agent.run_sync("Do I need an umbrella in Oslo?").output)
    print(f"Spent ${run.status().usage.dollars}")
