"""Amounts, times and an agent's own text, as the pages show them."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from markupsafe import Markup, escape
from msgspec import Raw, json

from haltwire.kernel.accounts import Budget, Halt
from haltwire.kernel.money import NANOS_PER_DOLLAR, format_usd, usd
from haltwire.kernel.spelling import exact
from haltwire.kernel.standing import Status
from haltwire.runtime.notify.wording import standing
from haltwire.runtime.views import moment, read_budget
from haltwire.wire.runs import Run

_UNITS = ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s"))
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_MEMBERS = json.Decoder(dict[str, Raw])


def money(nanos: int, places: int = 2) -> str:
    """To that many decimals, or to two digits if the amount would otherwise read as nothing."""
    if 0 < abs(nanos) < 10 ** (9 - places):
        return format_usd(round(nanos, 2 - len(str(abs(nanos)))))
    return f"{'-' if nanos < 0 else ''}${abs(nanos) / NANOS_PER_DOLLAR:,.{places}f}"


def tick(nanos: int) -> str:
    """To four digits, which is all that an axis has room for."""
    dollars = float(f"{nanos / NANOS_PER_DOLLAR:.4g}")
    if dollars >= 10_000:
        return f"${count(int(dollars))}"
    return format_usd(usd(dollars)).removesuffix(".00")


def short_id(id: str) -> str:
    """An id that someone chose may differ from the next only at its end."""
    if _UUID.fullmatch(id):
        return id[:8]
    return id if len(id) <= 25 else f"{id[:12]}…{id[-12:]}"


def limits(budget: Budget) -> str:
    words = (
        budget.nanos and money(budget.nanos),
        budget.tokens and f"{count(budget.tokens)} tokens",
        budget.loops and several(budget.loops, "loop"),
        budget.seconds and duration(budget.seconds),
    )
    return ", ".join(each for each in words if each) or "no limits"


def several(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def elapsed(run: Run, now: datetime) -> float:
    """In seconds. The clock of a run that has stopped stands at its last event, or its deadline."""
    if run.halt_reason == Halt.TIME and run.budget.seconds:
        return min(run.budget.seconds, (now - run.created_at).total_seconds())
    return ((now if is_at_work(run) else run.updated_at) - run.created_at).total_seconds()


def is_at_work(run: Run) -> bool:
    return run.status in (Status.RUNNING, Status.WAITING)


def count(number: int) -> str:
    for size, suffix in (10**9, "B"), (10**6, "M"), (10**3, "k"):
        if abs(number) >= max(size, 10_000):
            return f"{number / size:,.1f}".removesuffix(".0") + suffix
    return f"{number:,}"


def duration(seconds: float, units: int = 2) -> str:
    """In its largest units."""
    parts, left = list[str](), max(int(seconds), 0)
    for size, unit in [each for each in _UNITS if each[0] <= max(left, 1)][:units]:
        whole, left = divmod(left, size)
        parts += [f"{whole:,} {unit}"] if whole or not parts else []
    return " ".join(parts)


def relative(then: datetime, now: datetime) -> str:
    seconds = (now - then).total_seconds()
    for size, unit in _UNITS[:-1]:
        if abs(seconds) >= size:
            amount = f"{int(abs(seconds) // size):,} {unit}"
            return f"{amount} ago" if seconds > 0 else f"in {amount}"
    return "just now" if seconds > -1 else "in under a minute"


def marked(text: str) -> Markup:
    """The text, with each character that would hide, or reorder others, named in its place."""
    unseen = (character for character in set(text) - {"\n", "\t"} if exact(character) != character)
    marks = {point: f"<mark>U+{point:04X}</mark>" for point in map(ord, unseen)}
    return Markup(str(escape(text)).translate(marks))


def members(arguments: Raw) -> list[tuple[Markup, Markup, bool]]:
    """Each name and value of a call, and whether the value is a string and so shown unquoted."""
    shown = []
    for name, value in _MEMBERS.decode(arguments).items():
        is_text = (source := bytes(value)).startswith(b'"') and source != b'""'
        if is_text:  # A new line can start a new command, so it must not pass for a wrapped one.
            text = marked(json.decode(source)).replace("\n", Markup("<i></i>\n"))
        else:
            text = marked(json.format(source).decode())
        shown.append((marked(name), text, is_text))
    return shown


FILTERS: Mapping[str, Callable[..., Any]] = {
    "money": money,
    "dollars": lambda dollars: money(usd(dollars)),
    "fine_money": lambda nanos: money(nanos, 4),
    "exact_money": format_usd,
    "tick": tick,
    "short_id": short_id,
    "limits": lambda budget: limits(read_budget(budget)),
    "several": several,
    "elapsed": elapsed,
    "day": lambda time: f"{time.day} {time:%b}",
    "rough_duration": lambda seconds: duration(seconds, 1),
    "compact": count,
    "commas": lambda number: f"{number:,}",
    "duration": duration,
    "relative": relative,
    "moment": moment,
    "standing": standing,
    "marked": marked,
    "members": members,
}
