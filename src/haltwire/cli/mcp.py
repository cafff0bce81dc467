"""`haltwire mcp`."""

import os
from typing import Annotated

import typer

from haltwire.cli.confinement import is_confined
from haltwire.cli.ledger import open_ledger
from haltwire.cli.options import naming_bundle
from haltwire.kernel.errors import SetupError
from haltwire.runtime.database import may_exist
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings, load_settings
from haltwire.store import queries
from haltwire.wire.redirecting import ENCLOSING_RUN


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

    from haltwire.cli.wrapping.watchdog import enclosing_variables
    from haltwire.server.mcp.stdio import Wrapped, wrap

    variables = ({} if is_confined(os.environ) else enclosing_variables()) | dict(os.environ)
    environment = Environment(variables)  # The working directory may be a stranger's checkout.
    settings = load_settings(environment)
    if enclosing := variables.get(ENCLOSING_RUN, ""):
        if not _is_in_ledger(settings, enclosing):
            raise SetupError(
                "`haltwire mcp` cannot join the `haltwire run` above it, whose run is not in the "
                f"ledger at {settings.ledger_name}. An agent is given no way into PostgreSQL or "
                "another machine's ledger. Have the server listed under `mcpServers` in the "
                "operator's policy file, and point the client at $HALTWIRE_URL/mcp/NAME with the "
                "header `Authorization: Bearer $HALTWIRE_KEY`."
            )
        run = "" if policy else enclosing  # A bundle is added by opening a run below.
    elif environment.get("URL", str, ""):
        raise SetupError(
            "HALTWIRE_URL names a daemon, and `haltwire mcp` can only use a ledger directly. Have "
            "the server listed under `mcpServers` in that daemon's file, and use its /mcp/NAME."
        )
    wrapped = Wrapped(command, run, policy, read_only or (), trust_hints, enclosing)
    with naming_bundle(policy):
        raise typer.Exit(asyncio.run(wrap(settings, wrapped)))


def _is_in_ledger(settings: Settings, run_id: str) -> bool:
    if not may_exist(settings):
        return False
    with open_ledger(settings) as ledger:
        return queries.run(ledger.db, run_id) is not None
