"""The data directory: private to its owner, and never left holding half a file."""

import os
import tempfile
from pathlib import Path

from haltwire.kernel.errors import SetupError


def make_private_folder(path: Path) -> None:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(
            f"The folder {path} cannot be created: {error.strerror}. "
            "Fix that, or set HALTWIRE_DATA_DIR to another."
        ) from None


def write_whole(path: Path, content: bytes, *, replace: bool = True) -> None:
    """Write all of a file or none of it. A new file has mode 0600.

    Without `replace`, a file that another process wrote first is kept.
    """
    path = path.resolve()
    make_private_folder(path.parent)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                draft.chmod(path.stat().st_mode if path.exists() else 0o600)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            (os.replace if replace else os.link)(draft, path)
    except FileExistsError:
        return
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}. Check its folder.") from None
