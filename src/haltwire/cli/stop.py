"""`haltwire stop` and `haltwire unstop`. They write to the ledger, so they need no daemon.

The daemon at HALTWIRE_URL, where runs are then opened, may have another ledger, so it is told too,
even if this one cannot be written.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from haltwire.cli.context import daemon_url, environment, settings
from haltwire.cli.ledger import Reason, open_ledger
from haltwire.cli.terminal import note, plain
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.configuring import SetStop
from haltwire.kernel.errors import Refused, SetupError
from haltwire.store import queries


def stop(reason: Reason = "") -> None:
    """Stop every run, and end every call in flight."""
    with _then_the_daemon("POST", reason, "Every run at {} is stopped."):
        with open_ledger(settings()) as ledger:
            ledger.write(SetStop(OPERATOR, True, plain(reason)))
        where = plain(ledger.settings.ledger_name)
        print(f"Every run in {where} is stopped, until `haltwire unstop`.")


def unstop(reason: Reason = "") -> None:
    """Lift the global stop."""
    with _then_the_daemon("DELETE", reason, "Runs at {} can go on."):
        with open_ledger(settings()) as ledger:
            was_stopped = queries.control(ledger.db).stopped_us
            ledger.write(SetStop(OPERATOR, False, plain(reason)))
        print("The global stop is lifted." if was_stopped else "The global stop was not on.")


@contextmanager
def _then_the_daemon(method: str, reason: str, done: str) -> Iterator[None]:
    """If both fail, neither failure hides the other."""
    try:
        yield
    except Exception:
        try:
            _tell_the_daemon(method, reason, done)
        except SetupError as error:
            note(plain(str(error)))
        raise
    _tell_the_daemon(method, reason, done)


def _tell_the_daemon(method: str, reason: str, done: str) -> None:
    env = environment()
    if not (url := daemon_url(env)):
        return
    from haltwire.cli.remote import daemon_at

    try:
        daemon_at(url, env, "operator").request(dict, "/v1/stop", {"reason": plain(reason)}, method)
    except (Refused, SetupError) as error:
        problem = f"Unless it uses this machine's ledger, nothing has changed at {url}. {error}"
        raise SetupError(problem) from None
    print(plain(done.format(url)))
