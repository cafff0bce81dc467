"""Each framework's usual agent with one tool, with its adapter or without.

To add one, write a function like these and list it in `FRAMEWORKS`.
"""

import os
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

KEY = "made-up-key"


class Job(NamedTuple):
    address: str
    """Of the scripted provider, without /v1."""
    prompt: str
    is_governed: bool


class Framework(NamedTuple):
    drive: Callable[[Job], Awaitable[None]]
    tool: str = "shell"
    """As the model knows it."""


async def shell(command: str) -> str:
    """Run a command."""
    return f"Ran {command}."


async def pydantic_ai(job: Job) -> None:
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from haltwire.adapters.pydantic_ai import Haltwire

    model = OpenAIChatModel("test-chat", provider=OpenAIProvider(f"{job.address}/v1", KEY))
    async with Agent(model, tools=[shell], capabilities=[Haltwire()] * job.is_governed) as agent:
        await agent.run(job.prompt)


async def openai_agents(job: Job) -> None:
    from agents import Agent, OpenAIResponsesModel, RunConfig, Runner, function_tool
    from openai import AsyncOpenAI

    from haltwire.adapters.openai_agents import govern

    async with AsyncOpenAI(base_url=f"{job.address}/v1", api_key=KEY) as client:
        model, config = OpenAIResponsesModel("test-chat", client), RunConfig(tracing_disabled=True)
        agent = Agent[None]("bench", model=model, tools=[function_tool(shell)])
        config = govern(agent, config) if job.is_governed else config
        await Runner.run(agent, job.prompt, run_config=config)


async def langchain(job: Job) -> None:
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from pydantic import SecretStr

    from haltwire.adapters.langchain import Haltwire

    model = ChatOpenAI(model="test-chat", base_url=f"{job.address}/v1", api_key=SecretStr(KEY))
    agent = create_agent(model, [shell], middleware=[Haltwire()] * job.is_governed)
    await agent.ainvoke({"messages": [{"role": "user", "content": job.prompt}]})


async def claude_agent_sdk(job: Job) -> None:
    """The CPU of its child process is not counted."""
    import claude_agent_sdk as claude

    from haltwire.adapters.claude_agent_sdk import query

    @claude.tool("shell", "Run a command.", {"command": str})
    async def run(arguments: dict[str, str]) -> dict[str, Any]:
        return {"content": [{"type": "text", "text": await shell(**arguments)}]}

    with TemporaryDirectory() as home:
        own = {"HOME": home, "CLAUDE_CONFIG_DIR": home, "ANTHROPIC_BASE_URL": job.address}
        own |= {"ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        options = claude.ClaudeAgentOptions(
            model="test-msg",
            tools=[],
            mcp_servers={"tools": claude.create_sdk_mcp_server("tools", tools=[run])},
            allowed_tools=["mcp__tools__shell"],
            cwd=home,
            env=dict.fromkeys(os.environ, "") | own,
            stderr=lambda _: None,
        )
        ask = query if job.is_governed else claude.query
        async for _ in ask(prompt=job.prompt, options=options):
            pass


async def llama_index(job: Job) -> None:
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.core.llms import LLMMetadata
    from llama_index.llms.openai import OpenAI

    from haltwire.adapters.llama_index import govern

    class AnyModel(OpenAI):
        @property
        def metadata(self) -> LLMMetadata:
            return LLMMetadata(
                context_window=1_000_000, is_chat_model=True, is_function_calling_model=True
            )

    llm = AnyModel(model="test-chat", api_base=f"{job.address}/v1", api_key=KEY)
    agent = FunctionAgent(llm=llm, tools=[shell], streaming=False)
    await (govern(agent) if job.is_governed else agent).run(job.prompt)


async def autogen(job: Job) -> None:
    from autogen_agentchat.agents import AssistantAgent
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    from haltwire.adapters.autogen import GovernedAgent

    able = ("vision", "function_calling", "json_output", "structured_output")
    info: Any = {"family": "unknown", **dict.fromkeys(able, True)}
    client = OpenAIChatCompletionClient(
        model="test-chat", base_url=f"{job.address}/v1", api_key=KEY, model_info=info
    )
    kind = GovernedAgent if job.is_governed else AssistantAgent
    await kind("bench", client, tools=[shell], max_tool_iterations=100).run(task=job.prompt)
    await client.close()


async def crewai(job: Job) -> None:
    os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_DISABLE_VERSION_CHECK="true")
    os.environ.update(CREWAI_TRACING_ENABLED="false", PYTHON_DOTENV_DISABLED="1")
    from crewai import LLM, Agent, Crew, Task
    from crewai.tools import tool

    from haltwire.adapters.crewai import govern

    llm = LLM("test-chat", provider="openai", base_url=f"{job.address}/v1", api_key=KEY)
    llm.context_window_size = 1_000_000
    agent = Agent(role="Bench", goal="Work.", backstory="None.", llm=llm, tools=[tool(shell)])
    task = Task(description=job.prompt, expected_output="A word.", agent=agent)
    crew = Crew(agents=[agent], tasks=[task])
    await (govern(crew) if job.is_governed else crew).akickoff()


FRAMEWORKS = {
    "Pydantic AI": Framework(pydantic_ai),
    "OpenAI Agents": Framework(openai_agents),
    "LangChain": Framework(langchain),
    "Claude Agent SDK": Framework(claude_agent_sdk, "mcp__tools__shell"),
    "LlamaIndex": Framework(llama_index),
    "AutoGen": Framework(autogen),
}
if find_spec("crewai"):  # Its environment has no other.
    FRAMEWORKS = {"CrewAI": Framework(crewai)}
