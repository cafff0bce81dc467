"""`haltwire demo`: a runaway agent meets its cap, against the real daemon."""

from typing import Annotated

import typer


def demo(
    dollars: Annotated[float, typer.Option(min=0.1, max=20, help="The agent's cap.")] = 1.0,
) -> None:
    """Watch a runaway agent be stopped at its cap. Needs no key, and leaves nothing behind."""
    from haltwire.cli.runaway import run_demo

    run_demo(dollars)
