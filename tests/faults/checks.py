"""What the fault tests ask of a ledger, of a daemon and of its processes."""

from haltwire.store import queries
from haltwire.store.tables import HOLDS
from tests.support.books import audit, connect
from tests.support.client import until
from tests.support.wires import CHAT

PATIENCE_S = 90
"""For what takes a lease or a timeout to happen, on a busy machine."""


async def balanced(ledger):
    """Wait for the last hold to close, and audit the books."""
    with connect(ledger) as db:
        await until(lambda: not HOLDS.select(db, "WHERE expired = 0 LIMIT 1"), PATIENCE_S)
        audit(db)


async def rows(haltwire, run, count):
    """A run's ledger, once it has at least `count` rows."""
    with connect(haltwire.daemon.environment) as db:
        sql = "SELECT count(*) FROM events WHERE run_id = ? AND kind IN ('charge', 'correction')"
        await until(lambda: db.execute(sql, [run])[0][0] >= count, PATIENCE_S)
    return await haltwire.ledger(run)


def open_holds(ledger, run):
    with connect(ledger) as db:
        return queries.run(db, run).open_holds


async def probe(haltwire, path):
    return (await haltwire.request("GET", path)).status


async def ready(haltwire):
    async def is_ready():
        return await probe(haltwire, "/readyz") == 200

    await until(is_ready, PATIENCE_S)


async def refuses_for_its_store(haltwire, provider, run, cause):
    """It is alive, is not ready, forwards nothing and says why."""
    answer = await haltwire.call(CHAT, run, prompt="while the store is down")
    assert (answer.status, answer.code) == (503, "store_unavailable")
    assert cause in answer.message
    assert "Retry-After" in answer.headers
    assert not any(b"while the store is down" in call.body for call in provider.calls)
    assert [await probe(haltwire, path) for path in ("/readyz", "/healthz")] == [503, 200]
