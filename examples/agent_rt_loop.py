"""One Agent-RT loop (agent-rt==0.0.3) under each back end. Its model is scripted, and needs no key.

As it is, it runs on this machine's ledger. To have it go through OpenBox's client as well:

    export OPENBOX_API_KEY="$(haltwire keys create weather --openbox)"
    export OPENBOX_API_URL=http://localhost:7070
    haltwire serve &
"""

import asyncio
import os
from collections.abc import Mapping

import agent_rt as rt

from haltwire.adapters import agent_rt as adapter


class ScriptedModel:
    """In its place, use `rt.OpenAIModelProvider` or any other provider."""

    name = "openai"

    async def complete(self, request: rt.ModelRequest) -> rt.ModelResponse:
        last = request.messages[-1]
        if last.role == "tool":
            message = rt.ModelMessage("assistant", last.content)
        else:
            call = rt.ToolCall("call-1", "weather", {"city": "Oslo"})
            message = rt.ModelMessage("assistant", (), (call,))
        return rt.ModelResponse(message, request.model, rt.ModelUsage(50, 10))


async def weather(arguments: Mapping[str, str], _: rt.CancellationToken | None) -> str:
    return f"Sunny in {arguments['city']}."


async def ask(governance: adapter.Governance) -> str:
    tools = rt.ToolRegistry()
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    tool = rt.ToolDefinition("weather", "Today's weather.", schema, side_effect="read")
    tools.register(tool, handler=weather)
    loop = governance.govern_loop(rt.AgentLoop(ScriptedModel(), tool_registry=tools))

    agent = rt.AgentConfig("forecaster", "Be brief.", rt.ModelSettings("gpt-4o-mini"))
    question = rt.ModelMessage("user", (rt.ContentPart("text", "How is Oslo?"),))
    result = await loop.run(agent, [question])
    return result.final_response.message.content[0].text


async def main() -> None:
    async with await adapter.create_governance(agent_name="weather", dollars=0.5) as governance:
        print("haltwire:", await ask(governance))

    if "OPENBOX_API_KEY" in os.environ:
        async with await adapter.create_openbox_agentrt(agent_name="weather") as governance:
            print("OpenBox:", await ask(governance))


asyncio.run(main())
