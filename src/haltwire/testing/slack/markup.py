"""How Slack reads a message: what it shows, where its links lead, and whom it notifies.

Where Slack's reference is silent, a text is taken to notify, inside code too.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

_ANGLED = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_NOTIFYING = re.compile(r"<(?:!(channel|here|everyone|group)|!subteam\^(\w+)|@(\w+))[|>]")
_BARE = re.compile(r"(?<![^\W_])@(channel|here|everyone)(?![^\W_])", re.IGNORECASE)
_CODE = re.compile(
    r"^(?P<fence>(?P<mark>[`~])(?P=mark){2,})[^`\n]*\n.*?(?:^ {0,3}(?P=fence)(?P=mark)* *$|\Z)"
    r"|(?<![`\\])(?P<ticks>`+)(?!`)[^\n]+?(?<!`)(?P=ticks)(?!`)",
    re.MULTILINE | re.DOTALL,
)
_LINK = re.compile(r"\[([^\]]*)\]\(\s*<?([^\s)>]*)|<(\w+:[^<>|]*)\|([^<>]*)>")
_REFERENCE = re.compile(r"^[ >]*\[([^\]]+)\]:\s*(\S+)", re.MULTILINE)


@dataclass
class Reading:
    pieces: list[str] = field(default_factory=list)
    mentions: list[str] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)

    def mrkdwn(self, text: str, expands_names: bool = False) -> None:
        self._note_mentions(text, expands_names)
        self.pieces.append(decode(_ANGLED.sub(self._unwrap, text)))

    def markdown(self, text: str) -> None:
        self._note_mentions(text, expands_names=True)
        self.mentions += re.findall(r"!\[\]\(@(\w+)\)", text)
        prose = re.sub(r"\\[\\\[\]()]", "_", _CODE.sub(" ", text))
        for label, url, angled_url, angled_label in _LINK.findall(prose):
            self.links.append((label or angled_label, url or angled_url))
        self.links += _REFERENCE.findall(prose)
        self.pieces.append(text)

    def blocks(self, blocks: list[Json]) -> None:
        for part in parts(blocks):
            match part:
                case {"type": "mrkdwn", "text": str(text)}:
                    self.mrkdwn(text, expands_names=not part.get("verbatim"))
                case {"type": "markdown", "text": str(text)}:
                    self.markdown(text)
                case {"type": "plain_text" | "text", "text": str(text)}:
                    self.pieces.append(text)
                case {"type": "link", "url": str(url)}:
                    self.links.append((part.get("text", url), url))
                    self.pieces.append(part.get("text", url))
                case (
                    {"type": "user", "user_id": str(who)}
                    | {"type": "usergroup", "usergroup_id": str(who)}
                    | {"type": "broadcast", "range": str(who)}
                ):
                    self.mentions.append(who)
                    self.pieces.append(f"@{who}")

    def _note_mentions(self, text: str, expands_names: bool) -> None:
        self.mentions += ["".join(groups) for groups in _NOTIFYING.findall(text)]
        if expands_names:
            self.mentions += [name.lower() for name in _BARE.findall(text)]

    def _unwrap(self, angled: re.Match[str]) -> str:
        target, label = angled.groups()
        if target.startswith(("@", "#", "!")):
            return label or target.replace("!", "@", 1)
        self.links.append((decode(label or target), decode(target)))
        return label or target


def parts(tree: object) -> Iterator[Json]:
    """Every object in some Block Kit, in reading order."""
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for branch in tree:
            yield from parts(branch)


def decode(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def as_typed(text: str) -> str:
    """What Slack's client sends for typed text. `<@U1>` and `<#C1>` stand for picked names."""

    def encode(found: re.Match[str]) -> str:
        if found["name"]:
            return found[0]
        encoded = found[0].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        if found["email"]:
            return f"<mailto:{encoded}|{encoded}>"
        return f"<{encoded}>" if found["url"] else encoded

    return re.sub(
        r"(?P<name><[@#]\w+>)|(?P<url>\b(?:https?|ssh)://[^\s<>|]*[^\s<>|.,;:!?)`])"
        r"|(?P<email>\b[\w.]+@\w+(?:\.\w+)+)|[&<>]",
        encode,
        text,
    )
