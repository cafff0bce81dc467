"""AutoGen's event log: a reply's own counts, and the calls that haltwire would not see.

Nothing in AutoGen hears of a call before it is sent. So such a call ends its run, at the first
piece of a stream or else once it is over and can be charged.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from autogen_core import EVENT_LOGGER_NAME
from autogen_core.logging import LLMCallEvent, LLMStreamStartEvent
from autogen_core.models import ChatCompletionClient

from haltwire.adapters.counts import used_in
from haltwire.adapters.strays import address_of, calling, is_stray, is_unmetered
from haltwire.sdk.gate import ModelCall, gate_of
from haltwire.sdk.overhearing import overhear

_STRAY = (
    "an AutoGen client that nothing governs called a model. Use `GovernedAgent` for each "
    "`AssistantAgent`, and `GovernedClient(model_client)` wherever else a model is used."
)
_COUNTED: ContextVar[ModelCall | None] = ContextVar("haltwire.autogen", default=None)


def watch() -> None:
    overhear(EVENT_LOGGER_NAME, _heard)


@contextmanager
def counting(call: ModelCall) -> Iterator[None]:
    """Sets what the call `used`, with the cache counts that AutoGen's result leaves out."""
    token = _COUNTED.set(call)
    try:
        yield
    finally:
        _COUNTED.reset(token)


def _heard(record: logging.LogRecord) -> None:
    if not isinstance(event := record.msg, LLMCallEvent | LLMStreamStartEvent):
        return
    used = used_in(event.kwargs.get("response", {}))
    if is_stray() and is_unmetered(address_of(calling(ChatCompletionClient))):
        raise gate_of().halt_for_stray(_STRAY, used)
    if call := _COUNTED.get():
        call.used = used
