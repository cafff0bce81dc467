"""What programs import. It reaches the server over HTTP alone, and decides nothing.

Everything is written once, as coroutines that run on a `Portal`. `Run` and `Client` block on them,
and `AsyncRun` and `AsyncClient` await them.
"""

from haltwire.sdk.client import AsyncClient, Client
from haltwire.sdk.current import current_run
from haltwire.sdk.errors import (
    ApiError,
    ApprovalTimeout,
    Blocked,
    Denied,
    Halted,
    HaltwireError,
    NoRun,
    Unfinished,
    Unreachable,
)
from haltwire.sdk.runs import AsyncRun, Run
from haltwire.sdk.scope import run
from haltwire.sdk.tools import tool

__all__ = [
    "ApiError",
    "ApprovalTimeout",
    "AsyncClient",
    "AsyncRun",
    "Blocked",
    "Client",
    "Denied",
    "Halted",
    "HaltwireError",
    "NoRun",
    "Run",
    "Unfinished",
    "Unreachable",
    "current_run",
    "run",
    "tool",
]
