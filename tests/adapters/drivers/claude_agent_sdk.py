"""The Claude Agent SDK. It always streams, and always calls through the proxy."""

import asyncio
import os
from tempfile import TemporaryDirectory

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, create_sdk_mcp_server, tool

from haltwire.adapters.claude_agent_sdk import query

TOOL = "mcp__tools__shell"


def options_in(home, **more):
    environment = {
        **dict.fromkeys(os.environ, ""),
        **dict.fromkeys(("HOME", "TMPDIR", "CLAUDE_CONFIG_DIR"), str(home)),
        "PATH": os.defpath,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }
    return ClaudeAgentOptions(
        model="test-msg", cwd=home, env=environment, setting_sources=[], **more
    )


async def drive(task):
    @tool("shell", "Run a command.", {"command": str})
    async def shell(arguments):
        text = await asyncio.to_thread(task.shell, **arguments)
        return {"content": [{"type": "text", "text": text}]}

    servers = {"tools": create_sdk_mcp_server("tools", tools=[shell])}
    with TemporaryDirectory() as home:
        options = options_in(home, tools=[], mcp_servers=servers, allowed_tools=[TOOL])
        messages = query(prompt=task.prompt, options=options, side_effects=task.side_effects)
        (result,) = [message async for message in messages if isinstance(message, ResultMessage)]
    return result.result
