"""Open the ledger that the settings name."""

import time
from contextlib import closing
from functools import partial

from haltwire.extras import lacking
from haltwire.kernel.errors import SetupError
from haltwire.runtime.files import make_private_folder
from haltwire.runtime.settings import Settings
from haltwire.store.connection import Connect
from haltwire.store.migrate import migrate
from haltwire.store.sqlite import Sqlite

LEDGER_FILE = "haltwire.db"


def wall_clock() -> int:
    return time.time_ns() // 1000


def may_exist(settings: Settings) -> bool:
    """False if connecting to the ledger would leave an empty file behind."""
    return bool(settings.database_url) or (settings.data_dir / LEDGER_FILE).exists()


def open_database(settings: Settings) -> Connect:
    """Create or migrate the ledger, and give the way to connect to it."""
    connect = connector(settings)
    with closing(connect()) as db:
        migrate(db)
    return connect


def connector(settings: Settings) -> Connect:
    """The way to connect to the ledger as it is."""
    return _postgres(settings) if settings.database_url else _sqlite(settings)


def _sqlite(settings: Settings) -> Connect:
    make_private_folder(settings.data_dir)
    return partial(Sqlite, settings.data_dir / LEDGER_FILE)


def _postgres(settings: Settings) -> Connect:
    try:
        from haltwire.store.postgres import Postgres
    except ImportError:
        raise SetupError(f"HALTWIRE_DATABASE_URL {lacking('postgres')}") from None
    return partial(Postgres, settings.database_url)
