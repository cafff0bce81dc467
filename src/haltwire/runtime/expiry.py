"""Delete what was kept for a later request, once its time is up."""

import asyncio
from typing import get_args

from haltwire.kernel.expiring import Expire, Expiring
from haltwire.store.connection import Connection
from haltwire.store.store import Store
from haltwire.store.tables import RECORDS

AT_ONCE = 200


async def discard_expired(store: Store) -> None:
    for kind in get_args(Expiring):
        while due := await store.read(_due, kind, store.clock()):
            await asyncio.gather(*map(store.submit, due))


def _due(db: Connection, kind: type[Expiring], now_us: int) -> list[Expire]:
    lock = "run_id" if "run_id" in kind.__struct_fields__ else "id"
    sql = f"SELECT {lock}, id FROM {RECORDS[kind].name} WHERE expires_us < ? LIMIT ?"
    return [Expire(run_id, kind, id) for run_id, id in db.execute(sql, [now_us, AT_ONCE])]
