"""The command line: one module for each noun. Each imports its heavy parts only when it runs."""

import sys

import typer

from haltwire import __version__
from haltwire.cli import prices, runs
from haltwire.cli.demo import demo
from haltwire.cli.serve import serve
from haltwire.cli.terminal import plain
from haltwire.kernel.errors import Refused, SetupError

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
app.add_typer(runs.app, name="runs")
app.add_typer(prices.app, name="prices")


@app.command()
def version() -> None:
    """Print the version."""
    print(f"haltwire {__version__}")


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        app(["version"] if arguments in (["--version"], ["-v"]) else arguments, "haltwire")
    except (Refused, SetupError) as error:
        sys.exit(f"error: {plain(str(error))}")
