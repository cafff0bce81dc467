"""haltwire: a governance runtime for AI agents.

Importing it loads nothing else. The SDK arrives with the first of its names that is used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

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

if TYPE_CHECKING:
    from haltwire.sdk import (
        ApiError,
        ApprovalTimeout,
        AsyncClient,
        AsyncRun,
        Blocked,
        Client,
        Denied,
        Halted,
        HaltwireError,
        NoRun,
        Run,
        Unfinished,
        Unreachable,
        current_run,
        run,
        tool,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'haltwire' has no attribute {name!r}")
        return getattr(import_module("haltwire.sdk"), name)
