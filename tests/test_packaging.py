"""What is installed is whole. `.ci/installs` goes further, and installs it in every way."""

import shlex
import tomllib
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from haltwire.extras import lacking

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_file_of_the_package():
    """A pattern in .gitignore would leave a file out of it without a word."""
    files = (path for path in (ROOT / "src/haltwire").rglob("[!.]*") if path.is_file())
    names = {path.relative_to(ROOT / "src").as_posix() for path in files if path.suffix != ".pyc"}

    packed = {file.distribution_path for file in WheelBuilder(str(ROOT)).recurse_included_files()}

    assert packed == names
    assert {"haltwire/py.typed", "haltwire/store/migrations/0001_ledger.sql"} < packed


def test_a_missing_extra_can_be_installed_without_a_checkout():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]

    pip, install, *packages = shlex.split(lacking("otel").split("`")[-2])

    assert (pip, install) == ("pip", "install")
    assert set(map(Requirement, packages)) == set(map(Requirement, extras["otel"]))
