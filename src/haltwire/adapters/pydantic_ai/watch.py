"""Inside a run, a request by a Pydantic AI model that would pass the gate by is refused.

An agent that a tool runs inherits no capability. The one thing that every model consults before it
sends is the switch `ALLOW_MODEL_REQUESTS`, so that is given a value which knows about runs.
"""

import inspect
from collections.abc import Awaitable
from contextvars import ContextVar
from typing import TypeVar, cast

from pydantic_ai import models

from haltwire.sdk.current import current_run
from haltwire.sdk.errors import HaltwireError
from haltwire.sdk.gate import gate_of

Result = TypeVar("Result")

_BILLED = ("request", "request_stream", "compact_messages", "batch_create")
_IS_HELD: ContextVar[bool] = ContextVar("haltwire.held", default=False)


async def let_through(request: Awaitable[Result]) -> Result:
    token = _IS_HELD.set(True)
    try:
        return await request
    finally:
        _IS_HELD.reset(token)


class _Switch:
    def __bool__(self) -> bool:
        if current_run() and not _IS_HELD.get() and (model := _asking_model()):
            if not gate_of().is_proxied(model.base_url):
                raise HaltwireError(
                    f"The model {model.model_name} was not called, since nothing governs it. Give "
                    "its agent `capabilities=[Haltwire()]`, or use `GovernedModel(model)`."
                )
        return True


def _asking_model() -> models.Model | None:
    """The switch is not told who asks. Embeddings and counts of tokens consult it too."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not models.check_allow_model_requests.__code__:
        frame = frame.f_back
    if not (frame and (method := frame.f_back) and method.f_code.co_name in _BILLED):
        return None
    return model if isinstance(model := method.f_locals.get("self"), models.Model) else None


if models.ALLOW_MODEL_REQUESTS:
    models.ALLOW_MODEL_REQUESTS = cast(bool, _Switch())
