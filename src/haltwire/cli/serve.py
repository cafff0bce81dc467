"""`haltwire serve`."""

from typing import Annotated

import typer

from haltwire.cli.context import settings


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to bind. [default: 127.0.0.1]")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 takes a free one. [default: 7070]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes to serve with. [default: 1]")
    ] = None,
) -> None:
    """Run the daemon."""
    from haltwire.server import daemon

    daemon.serve(settings(host=host, port=port, workers=workers))
