"""`haltwire slack serve`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from haltwire.cli.slack.context import require_slack_extra


class Backend(StrEnum):
    CLAUDE_AGENT_SDK = "claude-agent-sdk"
    OPENAI_AGENTS = "openai-agents"
    PYDANTIC_AI = "pydantic-ai"


BackendOption = Annotated[
    Backend | None, typer.Option(help="The agent framework. [default: pydantic-ai]")
]


def serve(
    config: Annotated[
        Path | None,
        typer.Option(help="The agent's file. [default: slack.yaml in your config folder]"),
    ] = None,
    backend: BackendOption = None,
    model: Annotated[str, typer.Option(help="The model that writes the code.")] = "",
    http: Annotated[
        bool, typer.Option("--http", help="Take events over HTTP, in place of Socket Mode.")
    ] = False,
    host: Annotated[str, typer.Option(help="The address to bind.")] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="For events and /healthz. [default: 3000 with --http]"),
    ] = None,
) -> None:
    """Run the coding agent, until it is stopped."""
    require_slack_extra()
    import asyncio

    from msgspec.structs import replace

    from haltwire.cli.slack.configuration import read_config
    from haltwire.cli.slack.serving import serve_until_stopped

    found = read_config(config)
    found = replace(found, backend=str(backend or found.backend), model=model or found.model)
    asyncio.run(serve_until_stopped(found, http=http, host=host, port=port))
