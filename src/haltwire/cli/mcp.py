"""`haltwire mcp`."""

import os
from typing import Annotated

import typer

from haltwire.cli.confinement import ENCLOSING_RUN
from haltwire.cli.ledger import open_ledger
from haltwire.kernel.errors import SetupError
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings, load_settings
from haltwire.store import queries


def mcp(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The server.")],
    run: Annotated[str, typer.Option(metavar="ID", help="[default: a new run]")] = "",
    policy: Annotated[str, typer.Option(metavar="NAME", help="A bundle for a new run.")] = "",
    read_only: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="Needs no approval. Repeatable.")
    ] = None,
    trust_hints: Annotated[
        bool, typer.Option("--trust-hints", help="Believe the server about what is read-only.")
    ] = False,
) -> None:
    """Govern an MCP server that speaks over stdio."""
    import asyncio

    from haltwire.server.mcp.stdio import Wrapped, wrap

    environment = Environment(os.environ)  # The working directory may be a stranger's checkout.
    settings = load_settings(environment)
    if (enclosing := os.environ.get(ENCLOSING_RUN)) and _is_in_ledger(settings, enclosing):
        run = enclosing
    elif environment.get("URL", str, ""):
        raise SetupError(
            "HALTWIRE_URL names a daemon, and `haltwire mcp` can only use a ledger directly. Have "
            "the server listed under `mcpServers` in that daemon's file, and use its /mcp/NAME."
        )
    wrapped = Wrapped(command, run, policy, read_only or (), trust_hints)
    raise typer.Exit(asyncio.run(wrap(settings, wrapped)))


def _is_in_ledger(settings: Settings, run_id: str) -> bool:
    with open_ledger(settings) as ledger:
        return queries.run(ledger.db, run_id) is not None
