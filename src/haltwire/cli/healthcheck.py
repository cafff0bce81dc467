"""`haltwire healthcheck`, for containers that have no curl."""

from collections.abc import Mapping
from contextlib import closing
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Annotated

import typer

from haltwire.cli.context import daemon_url, environment, settings
from haltwire.kernel.errors import SetupError
from haltwire.runtime.settings import Settings

TIMEOUT_S = 4
_FOR_WILDCARD: Mapping[str, str] = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def healthcheck(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="[default: the configured one]")
    ] = None,
) -> None:
    """Exit 0 if the daemon is up, and 1 if not."""
    if port is None and (url := daemon_url(environment())):
        from haltwire.cli.remote import Remote

        Remote(url, "", "").request(dict, "/healthz")
    elif problem := probe(current := settings(port=port), "/healthz"):
        raise SetupError(no_daemon(current, problem))
    print("ok")


def no_daemon(current: Settings, problem: str) -> str:
    return (
        f"No healthy daemon is on {host_of(current)}, port {current.port}: {problem}. Start one "
        "with `haltwire serve`, or check HALTWIRE_HOST and HALTWIRE_PORT."
    )


def probe(current: Settings, path: str, method: str = "GET") -> str:
    """What is wrong, if anything."""
    host, port = host_of(current), current.port
    problems: SimpleQueue[str] = SimpleQueue()
    # A socket's timeout bounds each read, and neither the name look-up nor the whole.
    Thread(target=lambda: problems.put(_ask(host, port, method, path)), daemon=True).start()
    try:
        return problems.get(timeout=TIMEOUT_S)
    except Empty:
        return f"no answer within {TIMEOUT_S} s"


def host_of(current: Settings) -> str:
    return _FOR_WILDCARD.get(current.host, current.host)


def _ask(host: str, port: int, method: str, path: str) -> str:
    """`http.client` uses no proxy and follows no redirect."""
    from http.client import HTTPConnection, HTTPException

    try:
        with closing(HTTPConnection(host, port)) as connection:
            connection.request(method, path)
            status = connection.getresponse().status
    except OSError as error:
        return error.strerror or str(error)
    except (HTTPException, ValueError):
        return "it does not speak HTTP"
    return "" if status == 200 else f"{path} answered {status}"
