"""Markdown as alternating stretches of prose and fenced code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = re.compile(r"([ \t]*)(`{3,}+(?!.*`)|~{3,})[ \t]*([\w+#.-]{0,20})")


class Stretch(NamedTuple):
    text: str
    language: str | None = None
    """None for prose."""

    def written(self) -> str:
        return self.text if self.language is None else f"```{self.language}\n{self.text}\n```"


def stretches(markdown: str) -> Iterator[Stretch]:
    """Code loses the indent of its fence. A fence that is left open ends with the text."""
    lines = iter(markdown.split("\n"))
    prose: list[str] = []
    for line in lines:
        if not (opening := _OPENING.match(line)):
            prose.append(line)
            continue
        if prose:
            yield Stretch("\n".join(prose))
        indent, fence, language = opening.groups()
        prose, code = [], []
        for inner in lines:
            if inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            code.append(inner.removeprefix(indent))
        yield Stretch("\n".join(code), language)
    if prose:
        yield Stretch("\n".join(prose))
