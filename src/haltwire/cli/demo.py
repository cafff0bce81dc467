"""`haltwire demo`: a runaway agent meets its cap, against the real daemon."""

from typing import Annotated

import typer

from haltwire.cli.console import NoBrowser


def demo(
    dollars: Annotated[float, typer.Option(min=0.1, max=20, help="The agent's cap.")] = 1.0,
    console: Annotated[
        bool, typer.Option("--console", help="Then open the console on a made-up team at work.")
    ] = False,
    no_browser: NoBrowser = False,
) -> None:
    """Watch a runaway agent be stopped at its cap. Needs no key, and leaves nothing behind."""
    from haltwire.cli.runaway import run_demo

    with run_demo(dollars) as (daemon, provider):
        if console:
            from haltwire.cli.showcase import show

            show(daemon, provider, no_browser)
