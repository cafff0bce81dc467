"""What people are told when work fails. An exception's own text stays in the log."""

from contextlib import suppress

from haltwire.sdk import Halted, HaltwireError, Unreachable
from haltwire.slack.backends.protocol import ModelError
from haltwire.slack.core import Core
from haltwire.slack.governance import wording
from haltwire.slack.state.records import Account
from haltwire.slack.tasks import log_fault

_KEPT = "Nothing that was done is lost. Write again to go on."


async def explain(core: Core, account: Account, fault: Exception) -> str:
    """Call it while handling `fault`."""
    with suppress(HaltwireError):
        levels = await core.runs.levels(account)
        if isinstance(fault, Halted) or (isinstance(fault, ModelError) and fault.status == 402):
            return f"I had to stop. {wording.why_refused(levels)}"
        if why := wording.why_stopped(levels):  # It cut a reply off, which looks like any error.
            return f"I had to stop. {why}"
    log_id = log_fault(f"Work failed in run {account.run_id}")
    what = "Something went wrong"
    if isinstance(fault, Unreachable):
        what = "haltwire did not answer, and I do nothing without it"
    elif isinstance(fault, ModelError):
        what = "The call to the model failed"
    return f"{what} (log id {log_id}). {_KEPT}"
