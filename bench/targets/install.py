"""Installs a peer once, in a folder of its own, with the user's own pip or npm settings."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from bench.harness.failure import Failure


def pip_install(folder: Path, requirement: str) -> None:
    def install() -> None:
        _run(folder, sys.executable, "-m", "venv", ".")
        _run(folder, folder / "bin/python", "-m", "pip", "install", "--quiet", requirement)

    _once(folder, install)


def npm_install(folder: Path, packages: Mapping[str, str]) -> None:
    def install() -> None:
        manifest = {"private": True, "dependencies": packages}
        (folder / "package.json").write_text(json.dumps(manifest))
        options = ("--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock")
        _run(folder, program("npm"), "install", *options)

    _once(folder, install)


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Failure(f"it needs {name}, which is not on PATH")
    return path


def _once(folder: Path, install: Callable[[], None]) -> None:
    finished = folder / ".installed"
    if finished.exists():
        return
    print(f"Installing {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    install()
    finished.touch()


def _run(folder: Path, *command: str | Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"it could not be installed: {(done.stdout + done.stderr)[-1000:].strip()}")
