"""Messages, as the arguments of a post. Only ids that the core has chosen can notify anyone."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from urllib.parse import urlsplit

from haltwire.slack.state.records import Chip
from haltwire.slack.text import escape, one_line, plain_text, reply_parts, sizes
from haltwire.slack.web.calls import Json

PROGRESS_CHARACTERS = 200
LABEL_CHARACTERS = 128
NAME_CHARACTERS = 200
LISTED_LINES = 12


class Action(StrEnum):
    APPROVE = "haltwire_approve"
    ALLOW = "haltwire_allow"
    DENY = "haltwire_deny"
    STOP = "haltwire_stop"
    START = "haltwire_start"


def notice(markup: str) -> Json:
    """In the core's own words. Anything else in it must have been through `escape`."""
    return {"text": markup}


def unshown() -> Json:
    """In place of a model's words that Slack will not take."""
    return notice("Slack would not show my answer, or a part of it. Ask me to put it another way.")


def answer(markdown: str, people: Iterable[str]) -> list[Json]:
    called = " ".join(f"<@{user}>" for user in people)
    first, *rest = reply_parts(markdown, sizes.MARKDOWN - len(called) - 2) or [""]
    return [{"markdown_text": part} for part in (f"{called}\n\n{first}", *rest)]


def offer(markdown: str, request_id: str) -> list[Json]:
    """An answer, with a button under it that starts a session after all."""
    parts = [_as_blocks(part, part) for part in reply_parts(markdown)]
    parts[-1]["blocks"].append(actions(button("Start a coding session", Action.START, request_id)))
    return parts


def page(markdown: str, title: str) -> Json | None:
    """One message that can be edited. None if it would take more."""
    parts = reply_parts(markdown) or [title]
    return _as_blocks(parts[0], title) if len(parts) == 1 else None


def progress(doing: str, *, stoppable: bool) -> Json:
    shown = plain_text(one_line(doing, PROGRESS_CHARACTERS))
    blocks: list[Json] = [{"type": "context", "elements": [shown]}]
    if stoppable:
        blocks.append(actions(button("Stop", Action.STOP, "stop", "danger")))
    return {"text": "Progress", "blocks": blocks}


def chips(items: Sequence[Chip]) -> Json:
    parts: list[Json] = []
    for chip in items:
        parts += [words("  ·  "), words(chip.label)]
        parts += [words(" "), {"type": "link", "url": chip.url}] if chip.url else []
    return {"text": "Context", "blocks": [rich(*parts[1:] or [words(" ")])]}


def listing(heading: str, lines: Sequence[str]) -> Json:
    shown = [one_line(line, NAME_CHARACTERS) for line in (heading, *some_of(lines, LISTED_LINES))]
    return {"text": "Changes", "blocks": [rich(words("\n".join(shown)))]}


def label(text: str, url: str | None) -> str:
    """A chip that is a link says where to."""
    try:
        where = f" ({urlsplit(url).hostname})" if url else ""
    except ValueError:
        where = " (a link)"
    where = where[-LABEL_CHARACTERS // 2 :]
    return one_line(text, LABEL_CHARACTERS - len(where)) + where


def name(text: str) -> str:
    return one_line(text, NAME_CHARACTERS) or "Untitled"


def some_of(items: Sequence[str], most: int) -> list[str]:
    return [*items[:most], *([f"and {len(items) - most:,} more"] if len(items) > most else [])]


def rich(*parts: Json) -> Json:
    """A block in which nothing is markup."""
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [*parts]}]}


def words(text: str) -> Json:
    return {"type": "text", "text": text or " "}


def bold(text: str) -> Json:
    return words(text) | {"style": {"bold": True}}


def mention(user: str) -> Json:
    return {"type": "user", "user_id": user}


def group(id: str) -> Json:
    return {"type": "usergroup", "usergroup_id": id}


def button(text: str, action: Action, value: str, style: str = "") -> Json:
    made = {"type": "button", "text": plain_text(text), "action_id": action.value, "value": value}
    return made | ({"style": style} if style else {})


def actions(*buttons: Json) -> Json:
    return {"type": "actions", "elements": [*buttons]}


def _as_blocks(defused: str, summary: str) -> Json:
    text = escape(one_line(summary, NAME_CHARACTERS))
    return {"text": text, "blocks": [{"type": "markdown", "text": defused}]}
