from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

from haltwire.adapters.crewai import govern


def model(address, api_key="made-up-key", max_retries=0, **more):
    options = {"base_url": f"{address}/v1", "api_key": api_key, "max_retries": max_retries}
    return LLM(model="test-chat", provider="openai", **options, **more)


def agent_of(llm, *functions, role="Tidier", **more):
    tools = [tool(function) for function in functions]
    return Agent(role=role, goal="Be tidy.", backstory="None.", llm=llm, tools=tools, **more)


def crew_of(agent, prompt="Tidy up.", **more):
    task = Task(description=prompt, expected_output="A word.", agent=agent, **more)
    return Crew(agents=[agent], tasks=[task])


async def drive(task):
    agent = agent_of(
        model(task.address, task.api_key, task.retries, stream=task.stream), task.shell
    )
    crew = govern(crew_of(agent, task.prompt), side_effects=task.side_effects)
    return (await crew.akickoff()).raw
