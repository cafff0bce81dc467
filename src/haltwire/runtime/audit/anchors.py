"""The newest head of each run that this key has signed, kept beside the key.

Nothing in a database can show that a run or a seal was once there. This file can, since whoever
writes only to the database cannot reach it. An anchor is saved before its seal, and says only that
the chain has that event, so it holds true whenever a process dies.
"""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from haltwire.kernel.errors import SetupError
from haltwire.runtime.settings import Settings
from haltwire.store.connection import Row, StoreDown
from haltwire.store.sqlite import Sqlite
from haltwire.store.tables import Table, marks


class Anchor(Struct, gc=False):
    id: str
    """The run's."""
    seq: int
    head: str


ANCHORS = Table("anchors", Anchor)


def anchors_file(settings: Settings) -> Path:
    """One for each ledger that a key signs, since each lacks the runs of the others."""
    key_file = settings.signing_key_file
    if settings.database_url:
        from haltwire.store.postgres import place_of

        place = place_of(settings.database_url)
    elif (folder := settings.data_dir.resolve()) == key_file.parent.resolve():
        return key_file.with_name(f"{key_file.name}.anchors")  # They can be moved together.
    else:
        place = str(folder)
    return key_file.with_name(f"{key_file.name}.{sha256(place.encode()).hexdigest()[:8]}.anchors")


class AnchorFile(Sqlite):
    """Its faults are not the ledger's, which would be waited out in silence."""

    def __init__(self, path: Path) -> None:
        try:
            super().__init__(path)
        except StoreDown as down:
            raise _unusable(down) from None
        self.execute(
            "CREATE TABLE IF NOT EXISTS anchors "
            "(id TEXT PRIMARY KEY, seq BIGINT NOT NULL, head TEXT NOT NULL) WITHOUT ROWID"
        )

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        try:
            return super().execute(sql, parameters)
        except StoreDown as down:
            raise _unusable(down) from None

    def advance(self, anchors: list[Anchor]) -> None:
        """A slower worker cannot move an anchor back."""
        self.execute(
            f"INSERT INTO anchors VALUES {','.join([marks(3)] * len(anchors))} ON CONFLICT (id) DO "
            "UPDATE SET seq = excluded.seq, head = excluded.head WHERE excluded.seq > anchors.seq",
            [value for anchor in anchors for value in (anchor.id, anchor.seq, anchor.head)],
        )


def _unusable(down: StoreDown) -> SetupError:
    return SetupError(
        f"The anchors beside the signing key cannot be used ({down.cause}). Check that file, or "
        "set HALTWIRE_SIGNING_KEY_FILE to a copy of the key in a folder that can be written to."
    )
