"""An OpenAI Agents SDK agent that cannot spend more than 50 cents. It needs OPENAI_API_KEY."""

from agents import Agent, RunConfig, Runner, function_tool

import haltwire
from haltwire.adapters.openai_agents import govern


@function_tool
def weather(city: str) -> str:
    """Today's weather in a city."""
    return f"Sunny in {city}."


agent = Agent("forecaster", model="gpt-4o-mini", tools=[weather])
config = govern(agent, RunConfig(tracing_disabled=True))

with haltwire.run("weather", dollars=0.50) as run:
    print(Runner.run_sync(agent, "Do I need an umbrella in Oslo?", run_config=config).final_output)
    print(f"Spent ${run.status().usage.dollars}")
