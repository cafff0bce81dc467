"""Where RiskKernel's data file is looked for, and whether it has been imported as it now is."""

import logging
import shlex
from pathlib import Path

from haltwire.runtime.settings import Settings
from haltwire.store.connection import Connection
from haltwire.store.tables import IMPORTS

log = logging.getLogger(__name__)

FILE_NAME = "riskkernel.db"


def usual_places(settings: Settings) -> list[Path]:
    return list(dict.fromkeys([settings.data_dir / FILE_NAME, Path("data", FILE_NAME).absolute()]))


def log_of(file: Path) -> Path:
    """SQLite's write-ahead log, which holds the newest rows. It lies beside a link's target."""
    return Path(f"{file.resolve()}-wal")


def state_id(file: Path) -> str:
    """Changes whenever RiskKernel writes."""
    states = [path.stat() for path in (file, log_of(file)) if path.exists()]
    return "file:" + ":".join(f"{s.st_size}@{s.st_mtime_ns}" for s in states if s.st_size)


def warn_of_unimported(db: Connection, settings: Settings) -> None:
    for file in usual_places(settings):
        try:
            if not file.is_file() or IMPORTS.get(db, state_id(file)):
                continue
        except OSError:
            continue  # A folder that this user cannot enter is no reason not to serve.
        log.warning(
            "RiskKernel's data is not imported, so an agent that reuses one of its run ids would "
            "start with a fresh budget. Run: haltwire import %s",
            shlex.quote(str(file)),
        )
