"""A LangChain agent that cannot spend more than 50 cents.

It needs OPENAI_API_KEY, and the package langchain-openai.
"""

from langchain.agents import create_agent

import haltwire
from haltwire.adapters.langchain import Haltwire


def weather(city: str) -> str:
    """Today's weather in a city."""
    return f"Sunny in {city}."


agent = create_agent("openai:gpt-4o-mini", [weather], middleware=[Haltwire()])

with haltwire.run("weather", dollars=0.50) as run:
    print(agent.invoke({"messages": ["Do I need an umbrella in Oslo?"]})["messages"][-1].text)
    print(f"Spent ${run.status().usage.dollars}")
