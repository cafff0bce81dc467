"""RiskKernel checked little, and SQLite checks less. Any value comes out usable, or reported."""

from hashlib import sha256
from math import isnan

from msgspec import json

from haltwire.kernel.accounts import Budget
from haltwire.kernel.errors import Refused
from haltwire.kernel.limits import MOST
from haltwire.kernel.money import NANOS_PER_DOLLAR, usd
from haltwire.kernel.periods import MICROS_PER_DAY
from haltwire.runtime.actions import read_object
from haltwire.runtime.importing.report import Report
from haltwire.runtime.runs import is_run_id
from haltwire.runtime.views import read_moment

MAX_CALL_DOLLARS = 10**5
MAX_CALL_TOKENS = 10**11
"""These two leave room for 90,000 such calls in a 64-bit total."""
UNREADABLE_KEY = "riskkernelText"


class Cleaner:
    def __init__(self, report: Report, now_us: int, where: str) -> None:
        self._report = report
        self._latest_us = now_us + MICROS_PER_DAY
        self.where = where

    def warn(self, problem: str) -> None:
        self._report.warn(problem, self.where)

    def text(self, value: object) -> str:
        if isinstance(value, str) and value.isprintable():
            return value
        if isinstance(value, bytes):
            value = value.decode(errors="surrogateescape")
        text = "" if value is None else str(value)
        raw = text.encode(errors="surrogateescape")
        storable = raw.decode(errors="backslashreplace").replace("\0", "\\x00")
        if storable != text:
            self.warn("Text held a NUL or bytes that are not UTF-8, which are now spelt as \\xNN.")
        return storable

    def id(self, value: object, *, is_taken: bool = False) -> str:
        """The same odd id always gets the same new one."""
        text = str(value)
        if text.strip() and is_run_id(text) and not is_taken:
            return text
        new = f"riskkernel-{sha256(text.encode(errors='surrogateescape')).hexdigest()[:32]}"
        problem = "An id or name was blank, too long, unprintable or reserved, and was replaced."
        self._report.warn(problem, f"{text[:64]!r} is now {new}")
        return new

    def count(self, value: object, most: int = MOST.loops) -> int:
        if isinstance(value, int) and 0 <= value <= most:
            return value
        return int(self._amount(value, most))

    def nanos(self, dollars: object) -> int:
        return round(self._amount(dollars, MAX_CALL_DOLLARS) * NANOS_PER_DOLLAR)

    def budget(self, limits: list[object], default: Budget) -> Budget:
        """From dollars, tokens, loops and seconds."""
        cleaned = []
        for name, limit in zip(Budget.__struct_fields__, limits, strict=True):
            most = getattr(MOST, name)
            if not _number(limit) >= 0:
                self.warn("A limit was negative or not a number, and is now the default one.")
                cleaned.append(getattr(default, name))
            elif name == "nanos":
                cleaned.append(usd(self._amount(limit, most // NANOS_PER_DOLLAR)))
            else:
                cleaned.append(self.count(limit, most))
        return Budget(*cleaned)

    def time(self, value: object, otherwise_us: int) -> int:
        try:
            at_us = read_moment(str(value), "") or 0
        except Refused:
            at_us = 0
        if 0 < at_us <= self._latest_us:
            return at_us
        self.warn("A time was unreadable, before 1970 or in the future. A nearby one was used.")
        return otherwise_us

    def json_object(self, value: object) -> str:
        """The text of a JSON object."""
        text = self.text(value)
        if text in ("", "null", "{}"):
            return "{}"
        try:
            read_object(text.encode(), "")
        except Refused:
            self.warn(f"A value was not a JSON object. It is kept as text, in `{UNREADABLE_KEY}`.")
            return json.encode({UNREADABLE_KEY: text}).decode()
        return text

    def _amount(self, value: object, most: int) -> float:
        number = _number(value)
        if isnan(number) or number < 0:
            self.warn("An amount was negative or not a number, and counts as 0.")
            return 0
        if number > most:
            self.warn("An amount was too large to store, and counts as the largest that is not.")
        return min(number, most)


def _number(value: object) -> float:
    """A number may come as text, from a table that was loaded from CSV."""
    try:
        return float(value if isinstance(value, int | float) else str(value))
    except ValueError:
        return float("nan")
