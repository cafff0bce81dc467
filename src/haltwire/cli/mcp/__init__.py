"""`haltwire mcp`."""

import os
import shutil
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from haltwire.cli.confinement import is_confined
from haltwire.cli.context import daemon_url
from haltwire.cli.ledger import open_ledger
from haltwire.cli.options import checked, naming_bundle
from haltwire.cli.terminal import plain
from haltwire.kernel.errors import SetupError
from haltwire.runtime.database import may_exist
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings, load_settings
from haltwire.store import queries
from haltwire.wire.redirecting import ENCLOSING_RUN
from haltwire.wire.wrapping import Wrapped

if TYPE_CHECKING:
    from haltwire.cli.remote import Remote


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

    if not shutil.which(command[0]):
        raise SetupError(f"{command[0]!r} is not a command that can be run. Check PATH.")
    variables = ({} if is_confined(os.environ) else enclosing_variables()) | dict(os.environ)
    environment = Environment(variables)  # The working directory may be a stranger's checkout.
    settings = load_settings(environment)
    if enclosing := variables.get(ENCLOSING_RUN, ""):
        run = "" if policy else enclosing  # A bundle is added by opening a run below.
    options = {
        "policy": policy,
        "readOnly": [*map(plain, read_only or ())],
        "trustsHints": trust_hints,
    }
    wrapped = checked(Wrapped, name=_name_of(command), runId=run, parentId=enclosing, **options)
    if _is_in_ledger(settings, enclosing) if enclosing else not daemon_url(environment):
        from haltwire.cli.mcp.ledger import on_ledger

        serving = on_ledger(settings, wrapped, command)
    else:
        from haltwire.cli.mcp.daemon import through_daemon

        if enclosing:  # Some agents hide the run's token from the commands that they start.
            environment = Environment(variables | enclosing_variables())
        remote = _daemon_in(environment)
        tokens = remote.key, settings.api_token, settings.operator_token
        serving = through_daemon(remote, wrapped, command, tokens)
    with naming_bundle(policy):
        raise typer.Exit(asyncio.run(serving))


def _name_of(command: list[str]) -> str:
    """The record shows none of its arguments, which may hold a key."""
    digest = sha256(os.fsencode("\0".join(command))).hexdigest()
    return f"{ascii(Path(command[0]).name)[1:-1][:200]}:{digest[:8]}"


def _daemon_in(environment: Environment) -> "Remote":
    from haltwire.cli.remote import daemon_at

    if url := daemon_url(environment):
        return daemon_at(url, environment, "agent")
    raise SetupError(
        "`haltwire mcp` cannot join the `haltwire run` above it, whose run is not in this "
        "machine's ledger. Have the client pass on HALTWIRE_URL and HALTWIRE_KEY."
    )


def _is_in_ledger(settings: Settings, run_id: str) -> bool:
    if not may_exist(settings):
        return False
    with open_ledger(settings) as ledger:
        return queries.run(ledger.db, run_id) is not None
