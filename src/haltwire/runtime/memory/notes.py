"""What counts as a memory file, and what one says about itself."""

import posixpath
import re
from collections.abc import Mapping
from typing import Literal

Format = Literal["markdown", "yaml", "text"]

FORMATS: Mapping[str, Format] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".txt": "text",
}
"""In the order that they are tried on a name without one."""

HEAD_CHARACTERS = 16_384
"""A title is looked for this far into a file, so that a listing need read no further."""

_FRONTMATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^# (.*)", re.MULTILINE)


def format_of(name: str) -> Format | None:
    return FORMATS.get(posixpath.splitext(name)[1].lower())


def headline(name: str, text: str) -> tuple[str, str]:
    """A file's title and description."""
    stem = posixpath.splitext(posixpath.basename(name))[0]
    if format_of(name) != "markdown":
        return stem, ""
    body, fields = text[:HEAD_CHARACTERS].lstrip(), {}
    if frontmatter := _FRONTMATTER.match(body):
        body, fields = body[frontmatter.end() :], _fields(frontmatter[1])
    heading = found[1].strip() if (found := _HEADING.search(body)) else ""
    title = fields.get("title") or fields.get("name") or heading or stem
    return title, fields.get("description", "")


def _fields(frontmatter: str) -> dict[str, str]:
    """Not YAML, which would reject `title: Deploys: a guide`. An outer key beats a nested one."""
    lines = sorted(frontmatter.split("\n"), key=lambda line: len(line.lstrip()) - len(line))
    pairs = (line.partition(":") for line in lines)
    return {key.strip().lower(): _unquoted(value.strip()) for key, _, value in pairs}


def _unquoted(value: str) -> str:
    return value[1:-1] if value.startswith(("'", '"')) and value.endswith(value[0]) else value
