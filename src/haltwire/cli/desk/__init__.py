"""Where a command works: through the daemon at HALTWIRE_URL, or else on the ledger itself.

The two desks have the same methods, which take and give the API's types.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from haltwire.cli.context import daemon_url, environment
from haltwire.cli.desk.ledger import LedgerDesk
from haltwire.cli.ledger import open_ledger
from haltwire.runtime.settings import load_settings

if TYPE_CHECKING:
    from haltwire.cli.desk.daemon import DaemonDesk

Desk: TypeAlias = "LedgerDesk | DaemonDesk"


@contextmanager
def open_desk(role: str = "operator") -> Iterator[Desk]:
    """`role` is the one to recommend if the daemon refuses the key."""
    env = environment()
    if url := daemon_url(env):
        from haltwire.cli.desk.daemon import DaemonDesk
        from haltwire.cli.remote import daemon_at

        yield DaemonDesk(daemon_at(url, env, role))
    else:
        with open_ledger(load_settings(env)) as ledger:
            yield LedgerDesk(ledger)
