"""Slack's own markup, in which `&`, `<` and `>` are the only characters that act."""

import html
import re

from haltwire.kernel.spelling import plain
from haltwire.slack.text.defusing import without_pings

_ANGLED = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_ADDED_SCHEMES = ("", "http://", "https://", "mailto:", "tel:")


def escape(text: str) -> str:
    """For `text` and mrkdwn, inside code too."""
    return html.escape(text, quote=False)


def one_line(text: str, limit: int) -> str:
    """For a title or a label, which Slack may quote in messages of its own."""
    return shorten(without_pings(plain(" ".join(text.split()))), limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def decode(text: str, bot_user_id: str = "") -> str:
    """What the person typed, less any mention of `bot_user_id`."""

    def unwrap(angled: re.Match[str]) -> str:
        target, label = angled[1], angled[2] or ""
        if target.startswith(("@", "#")):
            return "" if target == f"@{bot_user_id}" else target[0] + (label or target[1:])
        if target.startswith("!"):
            return label or "@" + target[1:].removeprefix("subteam^")
        # Slack makes a link of `setup.py`, and of the first half of `git@github.com:acme/app`.
        if target in (scheme + label for scheme in _ADDED_SCHEMES):
            return label
        return f"{label} ({target})" if label else target

    unwrapped = _ANGLED.sub(unwrap, text)
    return unwrapped.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()
