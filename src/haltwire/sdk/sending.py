"""The model call that code is sending just now, and what its client's errors say of the bill."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from haltwire.sdk.errors import causes_of
from haltwire.sdk.overhearing import overhear

_CLIENTS_LOGS = ("openai._base_client", "anthropic._base_client")
_NEVER_CONNECTED = ("ConnectError", "ConnectTimeout", "PoolTimeout", "ClientConnectorError")

_ON_RETRY: ContextVar[Callable[[bool], None] | None] = ContextVar("haltwire.sending", default=None)


@contextmanager
def sending(on_retry: Callable[[bool], None] | None) -> Iterator[None]:
    """Before its client tries again, `on_retry` is told whether the last attempt may be billed.

    None is for code that a client runs, and that is no part of its call.
    """
    token = _ON_RETRY.set(on_retry)
    try:
        yield
    finally:
        _ON_RETRY.reset(token)


def is_sending() -> bool:
    """Whether a request made just here belongs to a call that the gate knows of."""
    return _ON_RETRY.get() is not None


def listen_for_retries() -> None:
    for name in _CLIENTS_LOGS:
        overhear(name, _heard)


def outcome_of(error: BaseException) -> Literal["failed", "rejected", "unsent"]:
    """Only a call that `failed` may be billed."""
    for cause in causes_of(error):
        status = getattr(cause, "status_code", None)
        if isinstance(status, int) and status >= 400:
            return "rejected"
        if type(cause).__name__ in _NEVER_CONNECTED:
            return "unsent"
    return "failed"


def _heard(record: logging.LogRecord) -> None:
    if (on_retry := _ON_RETRY.get()) and str(record.msg).startswith("Retrying request"):
        # The record gives no reason, but is logged while a transport's error is being handled.
        error = sys.exception()
        on_retry(bool(error and _is_transports(error) and outcome_of(error) == "failed"))


def _is_transports(error: BaseException) -> bool:
    kinds = (kind for cause in causes_of(error) for kind in type(cause).__mro__)
    return any(kind.__name__ == "RequestError" for kind in kinds)
