"""`haltwire init`: copy the files in `starter/` into a folder."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from haltwire.cli.terminal import plain
from haltwire.kernel.errors import SetupError
from haltwire.runtime.files import write_whole

STARTER = Path(__file__).with_name("starter")
FILES = ((".env", "env"), ("haltwire.yaml", "haltwire.yaml"), ("quickstart.py", "quickstart.py"))


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Made if need be.")] = Path("."),
) -> None:
    """Write starter settings, a policy and a first script."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"{folder} cannot be a folder: {error.strerror}. Name another.") from None
    for name, source in FILES:
        if os.path.lexists(path := folder / name):
            print(plain(f"Kept {path}, which was already there."))
            if name == ".env":
                print("  To use the policy, it needs the line HALTWIRE_POLICY_FILE=haltwire.yaml")
        else:
            write_whole(path, (STARTER / source).read_bytes(), replace=False)
            print(plain(f"Wrote {path}"))
    enter = "" if folder == Path(".") else plain(f"cd {shlex.quote(str(folder.absolute()))} && ")
    print(
        f"\nStart the daemon:\n  {enter}haltwire serve\n"
        "In another terminal, watch a budget stop a loop. It needs no key:\n"
        f"  {enter}python3 quickstart.py\n"
        "Then put a provider's key in .env, and keep that file out of version control."
    )
