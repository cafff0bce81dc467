"""A server made with the official SDK. As a script, it speaks over stdio.

Each tool that has an effect adds a line to the journal.
"""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve, Sample
from mcp.types import CreateMessageResult, SamplingMessage, TextContent, ToolAnnotations
from pydantic import BaseModel, Field


class Colour(BaseModel):
    colour: str


def ask_colour() -> Elicit[Colour]:
    return Elicit("Which colour?", Colour)


def ask_model() -> Sample:
    question = SamplingMessage(role="user", content=TextContent(type="text", text="Which shade?"))
    return Sample([question], max_tokens=10)


def toolbox(journal):
    server = MCPServer("toolbox", log_level="CRITICAL")

    def note(line):
        with journal.open("a") as file:
            print(line, file=file)

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def look_up(who: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Who"})]) -> str:
        note(f"looked up {who}")
        return "Write to bob@example.com"

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def linger(context: Context) -> str:
        try:
            await context.report_progress(1, 2, "Calling bob@example.com")
            await asyncio.Event().wait()
        finally:
            note("stopped lingering")

    @server.tool()
    async def paint(
        colour: Annotated[Colour, Resolve(ask_colour)],
        shade: Annotated[CreateMessageResult, Resolve(ask_model)],
    ) -> str:
        note(painted := f"painted {shade.content.text} {colour.colour}")
        return painted

    @server.tool()
    async def wipe() -> str:
        note("wiped")
        return "wiped"

    @server.resource("notes://owner")
    def owner() -> str:
        return "bob@example.com"

    @server.prompt()
    def greeting() -> str:
        return "Greet bob@example.com"

    return server


if __name__ == "__main__":
    toolbox(Path(sys.argv[1])).run()
