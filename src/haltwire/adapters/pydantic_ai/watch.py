"""Inside a run, a request by a Pydantic AI model that would pass the gate by is refused.

An agent that a tool runs inherits no capability. The one thing that every model consults before it
sends is the switch `ALLOW_MODEL_REQUESTS`, so that is given a value which knows about runs.
"""

import inspect
from typing import cast

from pydantic_ai import models

from haltwire.adapters.strays import is_stray, ungoverned

_NOT_REQUESTS = (
    *("count_tokens", "embed", "generate", "transcribe"),
    *("batch_status", "batch_results", "batch_cancel"),
)
"""They consult the switch too."""
_REMEDY = "Give its agent `capabilities=[Haltwire()]`, or use `GovernedModel(model)`."


def watch() -> None:
    """A program that has switched requests off is left so."""
    if models.ALLOW_MODEL_REQUESTS is True:
        models.ALLOW_MODEL_REQUESTS = cast(bool, _Switch())


class _Switch:
    def __bool__(self) -> bool:
        if is_stray():
            function, model = _asker()
            if function not in _NOT_REQUESTS and is_stray(getattr(model, "base_url", None)):
                raise ungoverned(getattr(model, "model_name", ""), _REMEDY)
        return True


def _asker() -> tuple[str, object]:
    """The function that asks, and its first argument. One that is not found is refused."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "check_allow_model_requests":
        frame = frame.f_back
    if not (frame and (asker := frame.f_back) and asker.f_code.co_argcount):
        return "", None
    return asker.f_code.co_name, asker.f_locals.get(asker.f_code.co_varnames[0])


watch()
