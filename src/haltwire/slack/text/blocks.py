"""Block Kit that shows text as it is."""

from typing import Any

from haltwire.kernel.spelling import exact
from haltwire.slack.text import sizes
from haltwire.slack.text.escaping import shorten

Json = dict[str, Any]


def plain_text(text: str) -> Json:
    """Slack refuses an empty one, so that is given a space."""
    return {"type": "plain_text", "text": shorten(text, sizes.SECTION) or " ", "emoji": False}


def preformatted(text: str, *, is_prose: bool = False) -> list[Json]:
    """`visible(text)` in as many blocks as it takes. Slack reads no markup in rich text."""
    pieces = [""]
    for character in text:
        shown = character if is_prose and character == "\n" else _shown(character)
        if len(pieces[-1]) + len(shown) > sizes.SECTION:
            pieces.append("")
        pieces[-1] += shown
    return [_rich(piece) for piece in pieces if piece]


def visible(text: str) -> str:
    r"""With `⟦\u202e⟧` for each character that acts or hides. No two texts give one result."""
    return "".join(map(_shown, text))


def _shown(character: str) -> str:
    spelled = r"\u27e6" if character == "⟦" else exact(character)
    if spelled == character:
        return character
    return f"⟦{spelled}⟧" + "\n" * (character == "\n")


def _rich(text: str) -> Json:
    code = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text}]}
    return {"type": "rich_text", "elements": [code]}
