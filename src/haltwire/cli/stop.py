"""`haltwire stop` and `haltwire unstop`. They write to the ledger, so they need no daemon."""

from haltwire.cli.ledger import Reason, open_ledger
from haltwire.cli.terminal import plain
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.configuring import SetStop
from haltwire.store import queries


def stop(reason: Reason = "") -> None:
    """Stop every run, and end every call in flight."""
    with open_ledger() as ledger:
        ledger.write(SetStop(OPERATOR, True, plain(reason)))
    where = plain(ledger.settings.ledger_name)
    print(f"Every run in {where} is stopped, until `haltwire unstop`.")


def unstop(reason: Reason = "") -> None:
    """Lift the global stop."""
    with open_ledger() as ledger:
        was_stopped = queries.control(ledger.db).stopped_us
        ledger.write(SetStop(OPERATOR, False, plain(reason)))
    print("The global stop is lifted." if was_stopped else "The global stop was not on.")
