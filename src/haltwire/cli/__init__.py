"""The command line: one module for each noun. Each imports its heavy parts only when it runs."""

import sys
from contextlib import suppress

import typer

from haltwire import __version__
from haltwire.cli import memory, policy, prices, runs
from haltwire.cli.chat import chat
from haltwire.cli.completion import completion, prepare_to_complete
from haltwire.cli.demo import demo
from haltwire.cli.healthcheck import healthcheck
from haltwire.cli.init import init
from haltwire.cli.serve import serve
from haltwire.cli.terminal import plain
from haltwire.kernel.errors import Refused, SetupError
from haltwire.store.connection import StoreDown

app = typer.Typer(
    help="Budgets that cannot be overshot, and a kill switch, for AI agents.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve)
app.command()(demo)
app.command()(init)
app.command()(chat)
app.command()(healthcheck)
app.command()(completion)
app.add_typer(runs.app, name="runs")
app.add_typer(policy.app, name="policy")
app.add_typer(prices.app, name="prices")
app.add_typer(memory.app, name="memory")


@app.command()
def version() -> None:
    """Print the version."""
    print(f"haltwire {__version__}")


@app.command("help")
def show_help(context: typer.Context) -> None:
    """Print this message."""
    print(context.find_root().get_help())


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    prepare_to_complete()
    try:
        try:
            app(["version"] if arguments in (["--version"], ["-v"]) else arguments, "haltwire")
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
