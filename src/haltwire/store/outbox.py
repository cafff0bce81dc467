"""Reads of the notices that a channel has yet to deliver, and of those that can go."""

from collections.abc import Sequence

from haltwire.kernel.notices import DONE, Purge, Topic
from haltwire.store.connection import Connection
from haltwire.store.tables import DELIVERIES, marks

PURGED_AT_ONCE = 500


def undelivered(
    db: Connection, channel: str, topics: Sequence[Topic], limit: int
) -> list[tuple[str, int]]:
    """Notices' ids, each with the time at which it is due, soonest first."""
    rows = db.execute(
        "SELECT n.id, coalesce(d.due_us, 0) FROM notices AS n "
        "LEFT JOIN deliveries AS d ON d.notice_id = n.id AND d.channel = ? "
        f"WHERE n.topic IN {marks(len(topics))} AND (d.id IS NULL OR d.due_us <> {DONE}) "
        "ORDER BY 2, n.created_us, n.id LIMIT ?",
        [channel, *map(str, topics), limit],
    )
    return [(id, due_us) for id, due_us in rows]


def due_purge(db: Connection, before_us: int) -> Purge | None:
    """A subject's notices go together, since a decision updates the message that asked for it."""
    rows = db.execute(
        "SELECT id FROM notices AS old WHERE created_us < ? "
        "AND NOT EXISTS (SELECT 1 FROM approvals WHERE id = old.subject AND state = 'pending') "
        "AND NOT EXISTS (SELECT 1 FROM notices AS n LEFT JOIN deliveries AS d "
        "ON d.notice_id = n.id WHERE n.subject = old.subject "
        "AND (n.created_us >= ? OR d.due_us >= ?)) LIMIT ?",
        [before_us, before_us, before_us, PURGED_AT_ONCE],
    )
    if not (ids := [id for (id,) in rows]):
        return None
    deliveries = DELIVERIES.select(db, f"WHERE notice_id IN {marks(len(ids))}", *ids)
    return Purge(ids, [delivery.id for delivery in deliveries])
