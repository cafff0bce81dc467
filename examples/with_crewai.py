"""A crew that cannot spend more than 50 cents.

It needs OPENAI_API_KEY. Set CREWAI_DISABLE_TELEMETRY=true, or CrewAI reports on it to its makers.
"""

from crewai import Agent, Crew, Task
from crewai.tools import tool

import haltwire
from haltwire.adapters.crewai import govern


@tool
def weather(city: str) -> str:
    """Today's weather in a city."""
    return f"Sunny in {city}."


agent = Agent(
    role="Forecaster",
    goal="Keep people dry.",
    backstory="Brief.",
    llm="gpt-4o-mini",
    tools=[weather],
)
task = Task(description="Do I need an umbrella in Oslo?", expected_output="One line.", agent=agent)
crew = govern(Crew(agents=[agent], tasks=[task]))

with haltwire.run("weather", dollars=0.50) as run:
    print(crew.kickoff())
    print(f"Spent ${run.status().usage.dollars}")
