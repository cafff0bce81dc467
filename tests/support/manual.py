"""The manual's pages, and the examples on them."""

import re
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.md")])
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)


def page(name):
    """`name` is in docs/, or a whole path."""
    return (ROOT / "docs" / name).read_text()


def blocks(name, *languages):
    return [dedent(code) for _, kind, code in FENCED.findall(page(name)) if kind in languages]


def prose(name):
    return FENCED.sub("", page(name))


def everywhere(*languages):
    """Each block in these languages, with the name of its page."""
    return [(path.name, code) for path in PAGES for code in blocks(path, *languages)]
