"""Each framework's usual agent with one tool, with its adapter or without, for `bench.sdk`.

To add one, write a function like these and list it in `FRAMEWORKS`.
"""

import os
from collections.abc import Awaitable, Callable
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


FRAMEWORKS = {
    "pydantic-ai": Framework(pydantic_ai),
    "openai-agents": Framework(openai_agents),
    "langchain": Framework(langchain),
    "claude-agent-sdk": Framework(claude_agent_sdk, "mcp__tools__shell"),
}
