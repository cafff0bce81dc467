"""What was spent, by provider, model, day, name, key, team or a member of the metadata."""

from haltwire.kernel.errors import Refused
from haltwire.kernel.money import to_dollars
from haltwire.kernel.periods import MICROS_PER_DAY, day_numbered
from haltwire.runtime.views import read_moment
from haltwire.store.connection import Connection
from haltwire.store.summaries import Sums, spending
from haltwire.wire import audit as wire

NO_LABEL = "(none)"
_END_OF_TIME_US = 10**7 * MICROS_PER_DAY


def summarise(db: Connection, search: wire.SummarySearch) -> wire.Summary:
    since_us, until_us = read_moment(search.since, "since"), read_moment(search.until, "until")
    if since_us is not None and until_us is not None and since_us > until_us:
        raise Refused("bad_request", "`since` is later than `until`. Swap them.")
    span = since_us or 0, _END_OF_TIME_US if until_us is None else until_us
    rows = [
        (str(day_numbered(label)) if isinstance(label, int) else label or NO_LABEL, sums)
        for label, sums in spending(db, search.by, *span).items()
    ]
    rows.sort(key=lambda row: (-row[1].nanos, row[0]))
    total = Sums(*map(sum, zip(*(sums for _, sums in rows), strict=True)))
    return wire.Summary(search.by, [_group(*row) for row in rows], _group("total", total))


def _group(label: str, sums: Sums) -> wire.Group:
    return wire.Group(label, *sums[:3], to_dollars(sums.nanos))
