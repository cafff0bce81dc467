"""A model call inside a run that no adapter has held for, and that would pass the cap by."""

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


def ungoverned(model: object, remedy: str) -> HaltwireError:
    """It is logged too, since a framework may keep a tool's error to itself."""
    named = f"The model {model}" if model else "A model"
    refusal = HaltwireError(f"{named} was not called, since nothing governs it. {remedy}")
    log.warning("%s", refusal)
    return refusal
