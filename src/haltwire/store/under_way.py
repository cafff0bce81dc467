"""The model calls that have begun and are not charged yet, and the spans that wait for them."""

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.periods import MICROS_PER_DAY
from haltwire.kernel.spans import DeferredSpan
from haltwire.store.connection import Connection
from haltwire.store.tables import DEFERRED_SPANS

ANNOUNCED_US = 600 * MICROS_PER_SECOND
"""How long a call that an agent announced counts as under way, if its end is never heard of."""

_BY_KEY = (
    "SELECT r.key AS owner, min(c.began_us) AS first_us, max(c.began_us) AS last_us FROM ("
    "SELECT run_id, opened_us AS began_us FROM holds WHERE expired = 0 UNION ALL "
    "SELECT run_id, started_us FROM activities "
    "WHERE expires_us > ? AND started_us > 0 AND ended_us = 0 AND call_json = ''"
    ") AS c CROSS JOIN runs AS r WHERE r.id = c.run_id GROUP BY r.key"
)


def latest_starts(db: Connection, now_us: int) -> dict[str, int]:
    """For each key that has calls under way, when the latest of them began."""
    return {key: last_us for key, _, last_us in db.execute(_BY_KEY, [_recent(now_us)])}


def spans_due(db: Connection, now_us: int, limit: int) -> list[DeferredSpan]:
    if not db.execute("SELECT 1 FROM deferred_spans LIMIT 1"):
        return []
    clauses = (
        f"LEFT JOIN ({_BY_KEY}) AS calls ON owner = deferred_spans.key "
        "WHERE first_us IS NULL OR first_us > behind_us LIMIT ?"
    )
    return DEFERRED_SPANS.select(db, clauses, _recent(now_us), limit)


def _recent(now_us: int) -> int:
    """An activity is kept for a day from its start, and it is the expiry that has an index."""
    return now_us - ANNOUNCED_US + MICROS_PER_DAY
