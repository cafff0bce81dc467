"""The Slack agent's commands. `getopt` reads each that needs no approval, as a second opinion."""

import getopt
import re
import shlex
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from fuzz.mutating import phrase
from haltwire.slack.workspace import usages
from haltwire.slack.workspace.classifier import classify
from haltwire.slack.workspace.errors import WorkspaceError
from haltwire.slack.workspace.repositories import Repository

LISTINGS = {
    **usages.PROGRAMS,
    **{f"git {name}": each for name, each in (usages.GIT_READING | usages.GIT_LOCAL).items()},
}
PATHS = ("a", "d", ".", "..", "/x", "out", "d/../out/x", "d/up/..", "loop/../out", "no/../out", "")
WORDS = (*PATHS, "-", "--", "-5", "--output=a", "--pre=a", "-O", "--fil=/x", "-rf", "'", "\\", ";")


@cache
def _clone() -> tuple[Path, object]:
    """With links that lead out, up and round. The folder lasts as long as the second value."""
    folder = TemporaryDirectory()
    (tree := Path(folder.name).resolve() / "clone").joinpath("d").mkdir(parents=True)
    for link, target in {"out": "..", "d/up": "..", "loop": "loop"}.items():
        (tree / link).symlink_to(target)
    return tree, folder


def command(random: Random) -> tuple[str, str]:
    program = random.choice(list(LISTINGS))
    options = [re.sub(r"\[?=.*", "", entry) for entry in LISTINGS[program].split()]
    words = [
        word + random.choice(("", "", "", "=", word[-1:])) + random.choice(("",) * 30 + PATHS)
        for word in phrase(random, random.sample(options, 2) * 8 + list(WORDS), 4)
    ]
    text = f"{program} {random.choice((shlex.join, ' '.join))(words)}"
    return text, random.choice((".",) * 30 + PATHS)


def check_command(case: tuple[str, str]) -> None:
    (text, directory), (tree, _) = case, _clone()
    try:
        found = classify(text, directory, tree, Repository(url="https://example.org/a/b"))
    except WorkspaceError:
        return
    if found.needs_approval:
        return
    size = 1 + (found.argv[0] == "git")
    listing, words = LISTINGS[" ".join(found.argv[:size])], found.argv[size:]
    # `getopt` knows neither optional values nor `-20`.
    optional = tuple(re.findall(r"(\S+)\[=\]", listing))
    entries = listing.replace("[=]", "").replace("=PATH", "=").replace("-NUMBER", "").split()
    short = "".join(each[1:].replace("=", ":") for each in entries if each[1] != "-")
    long = [each[2:] for each in entries if each[1] == "-"]
    words = tuple(next(filter(word.startswith, optional), word) for word in words)
    options, operands = getopt.gnu_getopt(list(words), short + "0123456789", long)
    files = [value for name, value in options if f"{name}=PATH" in listing.split()]
    has_pattern = files or {"-e", "--regexp", "--files"} & dict(options).keys()
    for name in (".", *operands[found.argv[0] in ("grep", "rg") and not has_pattern :], *files):
        path = tree / found.directory / name
        assert not path.exists() or path.resolve().is_relative_to(tree)
