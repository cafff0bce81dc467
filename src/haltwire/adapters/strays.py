"""A model call inside a run that no adapter has held for, and that would pass the cap by."""

import inspect

from haltwire.sdk.current import current_run
from haltwire.sdk.errors import HaltwireError
from haltwire.sdk.gate import gate_of
from haltwire.sdk.sending import is_sending
from haltwire.sdk.session import log


def is_stray(*addresses: str | None) -> bool:
    """For a request made just here. Its client's address, if known, may be the run's proxy."""
    if current_run() is None or is_sending():
        return False
    return not any(map(gate_of().is_proxied, addresses))


def is_unmetered(address: str | None) -> bool:
    """A stray that the daemon does not see either. `haltwire run` points clients at a run above."""
    return is_stray() and not gate_of().is_metered(address)


def address_of(model: object) -> str | None:
    """A provider's client knows best, since it may have read its address from the environment."""
    owners, names = (getattr(model, "_client", None), model), ("base_url", "api_base")
    found = (getattr(owner, name, None) for owner in owners for name in names)
    return next(map(str, filter(None, found)), None)


def calling(kind: type) -> object | None:
    """The nearest object of this kind with a method under way, for a hook that is not told."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if "self" in frame.f_code.co_varnames:
            if isinstance(owner := frame.f_locals.get("self"), kind):
                return owner
    return None


def ungoverned(model: object, remedy: str) -> HaltwireError:
    """It is logged too, since a framework may keep a tool's error to itself."""
    named = f"The model {model}" if model else "A model"
    refusal = HaltwireError(f"{named} was not called, since nothing governs it. {remedy}")
    log.warning("%s", refusal)
    return refusal
