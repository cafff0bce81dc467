"""Open the ledger that the settings name."""

import time
from contextlib import closing
from functools import partial

from haltwire.runtime.files import make_private_folder
from haltwire.runtime.settings import Settings
from haltwire.store.connection import Connect
from haltwire.store.migrate import migrate
from haltwire.store.sqlite import Sqlite


def wall_clock() -> int:
    return time.time_ns() // 1000


def open_database(settings: Settings) -> Connect:
    """Create or migrate the ledger, and give the way to connect to it."""
    make_private_folder(settings.data_dir)
    connect = partial(Sqlite, settings.data_dir / "haltwire.db")
    with closing(connect()) as db:
        migrate(db)
    return connect
