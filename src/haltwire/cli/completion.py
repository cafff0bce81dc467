"""`haltwire completion`. The script asks haltwire at each Tab, so it never goes out of date."""

import os
from typing import Annotated, Literal

import typer

ASKING = "_HALTWIRE_COMPLETE"
"""The variable in which the script asks."""


def completion(shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument()]) -> None:
    """Print a shell's completion script."""
    from typer._completion_shared import get_completion_script

    print(get_completion_script(prog_name="haltwire", complete_var=ASKING, shell=shell))


def prepare_to_complete() -> None:
    """Typer does this by itself only along with options that edit the user's start-up files."""
    if ASKING in os.environ:
        from typer._completion_classes import completion_init

        completion_init()
