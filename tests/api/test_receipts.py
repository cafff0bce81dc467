"""A receipt reads and hashes a whole run, however long that is."""

import asyncio
import threading

from haltwire.runtime.receipt import make_receipt
from haltwire.server.api import records
from haltwire.store.store import READERS
from tests.support.wires import CHAT


async def test_slow_receipts_keep_no_cancel_waiting(haltwire, monkeypatch):
    await haltwire.call(CHAT, "huge")
    begun, may_end = threading.Semaphore(0), threading.Event()

    def slowly(*arguments):
        begun.release()
        assert may_end.wait(30), "the cancel waited for a receipt"
        return make_receipt(*arguments)

    monkeypatch.setattr(records, "make_receipt", slowly)
    receipts = asyncio.gather(*(haltwire.get("/v1/runs/huge/receipt") for _ in range(2 * READERS)))
    try:
        for _ in range(READERS):  # As many as are let in.
            await asyncio.to_thread(begun.acquire, timeout=0.2)
        cancelled = await haltwire.request("POST", "/v1/runs/huge/cancel", json={})
    finally:
        may_end.set()

    assert cancelled.status == 200
    assert {receipt.status for receipt in await receipts} == {200}
