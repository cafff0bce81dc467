"""Delete what was kept for a later request, once its time is up."""

import asyncio

from haltwire.kernel.expiring import Expire, Expiring
from haltwire.kernel.gating import HeldReply, KeptCalls
from haltwire.kernel.parking import Parked
from haltwire.store.connection import Connection
from haltwire.store.store import Store
from haltwire.store.tables import RECORDS

AT_ONCE = 200


async def discard_expired(store: Store) -> None:
    for kind in HeldReply, KeptCalls, Parked:
        while due := await store.read(_due, kind, store.clock()):
            await asyncio.gather(*map(store.submit, due))


def _due(db: Connection, kind: type[Expiring], now_us: int) -> list[Expire]:
    sql = f"SELECT run_id, id FROM {RECORDS[kind].name} WHERE expires_us < ? LIMIT ?"
    return [Expire(run_id, kind, id) for run_id, id in db.execute(sql, [now_us, AT_ONCE])]
