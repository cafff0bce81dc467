"""`haltwire healthcheck`, for containers that have no curl."""

from collections.abc import Mapping
from contextlib import closing
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Annotated

import typer

from haltwire.cli.context import settings
from haltwire.kernel.errors import SetupError

TIMEOUT_S = 4
_FOR_WILDCARD: Mapping[str, str] = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def healthcheck(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="[default: the configured one]")
    ] = None,
) -> None:
    """Exit 0 if the daemon is up, and 1 if not."""
    current = settings(port=port)
    host = _FOR_WILDCARD.get(current.host, current.host)
    problems: SimpleQueue[str] = SimpleQueue()
    # A socket's timeout bounds each read, and neither the name look-up nor the whole.
    Thread(target=lambda: problems.put(_probe(host, current.port)), daemon=True).start()
    try:
        problem = problems.get(timeout=TIMEOUT_S)
    except Empty:
        problem = f"no answer within {TIMEOUT_S} s"
    if problem:
        raise SetupError(
            f"No healthy daemon is on {host}, port {current.port}: {problem}. Start one with "
            "`haltwire serve`, or check HALTWIRE_HOST and HALTWIRE_PORT."
        )
    print("ok")


def _probe(host: str, port: int) -> str:
    """What is wrong, if anything. `http.client` uses no proxy and follows no redirect."""
    from http.client import HTTPConnection, HTTPException

    try:
        with closing(HTTPConnection(host, port)) as connection:
            connection.request("GET", "/healthz")
            status = connection.getresponse().status
    except OSError as error:
        return error.strerror or str(error)
    except (HTTPException, ValueError):
        return "it does not speak HTTP"
    return "" if status == 200 else f"/healthz answered {status}"
