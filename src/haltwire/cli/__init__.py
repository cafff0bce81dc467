"""The command line: one module for each noun. Each imports its heavy parts only when it runs."""

import atexit
import gc
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module

import typer

from haltwire.cli.completion import prepare_to_complete
from haltwire.cli.confinement import check_allowed
from haltwire.cli.terminal import escape_what_cannot_be_shown, plain
from haltwire.kernel.errors import Refused, SetupError
from haltwire.store.connection import StoreDown

COMMANDS: Mapping[str, str] = {
    "run": "run:run",
    "serve": "serve:serve",
    "console": "console:console",
    "demo": "demo:demo",
    "init": "init:init",
    "import": "importing:import_data",
    "chat": "chat:chat",
    "mcp": "mcp:mcp",
    "stop": "stop:stop",
    "unstop": "stop:unstop",
    "doctor": "doctor:doctor",
    "healthcheck": "healthcheck:healthcheck",
    "completion": "completion:completion",
    "runs": "runs:app",
    "approvals": "approvals:app",
    "keys": "keys:app",
    "teams": "teams:app",
    "audit": "audit:app",
    "policy": "policy:app",
    "prices": "prices:app",
    "memory": "memory:app",
    "slack": "slack:app",
    "version": "version:version",
}
"""Each is a module here, and a function or a group of commands in it."""


def show_help(context: typer.Context) -> None:
    """Print this message."""
    print(context.find_root().get_help())


def build_app(wanted: str = "") -> typer.Typer:
    """With only the `wanted` command, if it is one: Typer's start-up grows with every option."""
    app = typer.Typer(
        help="Budgets that cannot be overshot, and a kill switch, for AI agents.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module, _, attribute = COMMANDS[name].partition(":")
        command = getattr(import_module(f"{__name__}.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            # What follows the agent's name is the agent's, even with no `--` before it.
            app.command(name, context_settings={"allow_interspersed_args": name != "run"})(command)
    app.command("help")(show_help)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    arguments = ["version"] if arguments in (["--version"], ["-v"]) else arguments
    atexit.register(gc.freeze)  # Sweeping memory on the way out takes a quarter of a command.
    escape_what_cannot_be_shown()
    prepare_to_complete()
    app = build_app(*arguments[:1])
    try:
        try:
            if arguments and arguments[0] in COMMANDS:
                check_allowed(arguments, os.environ)
            app(arguments, "haltwire")
        finally:
            sys.stdout.flush()
    except StoreDown as down:
        sys.exit(
            f"error: The ledger cannot be used ({plain(down.cause)}). Check HALTWIRE_DATA_DIR and "
            "its permissions and free space, or HALTWIRE_DATABASE_URL if it is set."
        )
    except (Refused, SetupError) as error:
        sys.exit(f"error: {plain(str(error))}")
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Or Python would try to flush it again, and complain.
        sys.exit(1 if isinstance(error, BrokenPipeError) else f"error: {plain(str(error))}")
