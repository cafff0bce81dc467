"""Inside a run, a call by a LlamaIndex LLM that is neither governed nor proxied is refused.

A span handler sees every LLM just before it is used, but its errors are ignored. So it gives that
LLM a rate limiter, which is asked next and can say no.
"""

from typing import Any

from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.span_handlers import NullSpanHandler
from llama_index.core.llms import LLM, MockLLM
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.rate_limiter import BaseRateLimiter

from haltwire.adapters.strays import address_of, is_unmetered, ungoverned
from haltwire.adapters.subclassing import Governed

_REMEDY = "Give whatever uses it, such as a query engine or `Settings.llm`, `govern(llm)`."


def watch() -> None:
    if not any(isinstance(each, _Watch) for each in get_dispatcher().span_handlers):
        get_dispatcher().add_span_handler(_Watch())


class _Watch(NullSpanHandler):
    def span_enter(self, *_: Any, instance: object = None, **__: Any) -> None:
        if isinstance(instance, Governed | StructuredLLM | MockLLM):
            return  # They send nothing themselves.
        if isinstance(instance, LLM) and is_unmetered(address_of(instance)):
            instance.rate_limiter = _Refuser(instance)


class _Refuser(BaseRateLimiter):
    """Outside a run, or for a call that is held, it is the LLM's own limiter."""

    def __init__(self, llm: LLM) -> None:
        own = llm.rate_limiter
        self._own: Any = own._own if isinstance(own, _Refuser) else own
        self._model = vars(llm).get("model") or type(llm).__name__
        self._address = address_of(llm)

    def acquire(self, *args: Any, **kwargs: Any) -> None:
        self._refuse_stray()
        if self._own:
            self._own.acquire(*args, **kwargs)

    async def async_acquire(self, *args: Any, **kwargs: Any) -> None:
        self._refuse_stray()
        if self._own:
            await self._own.async_acquire(*args, **kwargs)

    def _refuse_stray(self) -> None:
        if is_unmetered(self._address):
            raise ungoverned(self._model, _REMEDY)
