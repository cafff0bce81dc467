"""Inside a run, a LangChain model or tool call that would pass the gate by is refused.

Middleware sees only its own agent. It does not see a sub-agent, a node of a graph, or a model that
other middleware calls, as for a summary. Callbacks see them all, and can only say no.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook

from haltwire.adapters.strays import is_stray, ungoverned
from haltwire.sdk.current import current_run
from haltwire.sdk.errors import HaltwireError

MARK = "haltwire_governed"
"""In the metadata of a model call that is held for."""
ADDRESSES = ("openai_api_base", "anthropic_api_url", "base_url")

_REMEDY = "Put `Haltwire()` last in its agent's middleware, or use `Haltwire().model(model)`."
_CHECKED: ContextVar[str | None] = ContextVar("haltwire.checked", default=None)


@contextmanager
def let_through(tool_call_id: str | None) -> Iterator[None]:
    token = _CHECKED.set(tool_call_id)
    try:
        yield
    finally:
        _CHECKED.reset(token)


class _Watch(BaseCallbackHandler):
    raise_error = run_inline = True
    ignore_chain = ignore_retriever = ignore_retry = ignore_custom_event = True

    def on_chat_model_start(self, serialized: dict[str, Any], messages: Any, **more: Any) -> None:
        addresses = map(serialized.get("kwargs", {}).get, ADDRESSES)
        if MARK not in (more.get("metadata") or ()) and is_stray(*addresses):
            raise ungoverned(serialized.get("name"), _REMEDY)

    def on_llm_start(self, serialized: dict[str, Any], prompts: Any, **more: Any) -> None:
        self.on_chat_model_start(serialized, prompts, **more)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **more: Any) -> None:
        """Only a call that a model asked for has an id."""
        if current_run() and more.get("tool_call_id") not in (None, _CHECKED.get()):
            raise HaltwireError(
                f"The tool {serialized.get('name')!r} did not run, since nothing checked it. Put "
                "`Haltwire()` in its agent's middleware, or use `Haltwire().tool_node(tools)`."
            )


register_configure_hook(ContextVar("haltwire.watch", default=_Watch()), inheritable=True)  # noqa: B039
