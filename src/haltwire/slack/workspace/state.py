"""What a workspace must remember across a restart, in one file that is replaced whole."""

from pathlib import Path, PurePosixPath

import msgspec

from haltwire.slack.workspace import files
from haltwire.slack.workspace.results import Checkpoint, Origin

_FILE = PurePosixPath("workspace.json")


class State(msgspec.Struct, frozen=True):
    generation: int
    """Counts clones. Saving a higher one is what makes a new clone replace the last."""
    origin: Origin
    first_hash: str = ""
    """The tree's hash before the model had touched it."""
    written: dict[str, str | None] = {}
    """The files that the model has written. For an ignored one, the mode and blob it had before."""
    pushed: tuple[str, ...] = ()
    """Commits that the remote is known to have."""
    checkpoints: tuple[Checkpoint, ...] = ()
    position: int = 1
    """The checkpoint that was last made or gone back to."""


def load(folder: Path) -> State | None:
    path = folder / _FILE
    return msgspec.json.decode(path.read_bytes(), type=State) if path.exists() else None


def save(folder: Path, state: State) -> None:
    files.replace(folder, _FILE, msgspec.json.encode(state))
