"""A reader that stops reading, a provider that stops writing, and more callers than fit."""

import asyncio

import psutil

from haltwire.testing import RawReply, Reply
from tests.faults.checks import balanced, probe, ready, rows
from tests.faults.load import slow_call
from tests.support.client import until
from tests.support.wires import CHAT, event

MIB = 2**20


class Flood(list):
    """256 MiB of stream, which counts what has been taken from it."""

    sent = 0

    def __iter__(self):
        chunk = event({"choices": [{"index": 0, "delta": {"content": "x" * 2**16}}]})
        while self.sent < 256 * MIB:
            self.sent += len(chunk)
            yield chunk

    async def has_stalled(self):
        before = self.sent
        await asyncio.sleep(1)
        return self.sent == before > 0


async def test_a_slow_reader_holds_up_only_its_own_provider(launch, provider, ledger):
    flood = Flood()
    provider.script = lambda call: RawReply(flood) if call.json.get("stream") else Reply()
    haltwire = await launch()
    run = await haltwire.new_run()
    process = psutil.Process(haltwire.daemon.process.pid)
    resident = process.memory_info().rss

    async with haltwire.stream(CHAT, run):
        await until(flood.has_stalled)

        assert flood.sent < 128 * MIB, "the provider was not held back"
        assert process.memory_info().rss - resident < 32 * MIB
        assert (await haltwire.call(CHAT, run)).status == 200

        await haltwire.cancel(run)
        await until(lambda: not provider.calls[0].is_open)
        assert [row["outcome"] for row in await rows(haltwire, run, 2)] == ["ok", "cancelled"]
    await balanced(ledger)


async def test_a_stalled_provider_is_hung_up_on_and_the_caller_told(launch, provider, ledger):
    provider.script = Reply(output_tokens=5, gap_s=600)
    haltwire = await launch(HALTWIRE_SILENCE_SECONDS="2")
    run = await haltwire.new_run()

    plain, streamed = await asyncio.gather(
        haltwire.call(CHAT, run, prompt="slow"), haltwire.call(CHAT, run, stream=True)
    )

    assert (plain.status, plain.code) == (504, "provider_timeout")
    assert streamed.status == 200
    assert b"provider_timeout" in streamed.body.strip().split(b"\n\n")[-1]
    await until(lambda: not any(call.is_open for call in provider.calls))
    entries = await rows(haltwire, run, 2)
    assert [(row["outcome"], row["estimated"]) for row in entries] == [("timed_out", True)] * 2
    assert sum(row["dollars"] for row in entries) >= provider.bill
    await balanced(ledger)


async def test_calls_beyond_the_limit_are_refused_but_a_cancel_is_not(start, provider):
    haltwire = await start(HALTWIRE_MAX_CALLS="2")
    run, other = await haltwire.new_run(), await haltwire.new_run()
    calls = [await slow_call(haltwire, provider, run) for _ in range(2)]

    refused = await haltwire.call(CHAT, other)

    assert (refused.status, refused.code, len(provider.calls)) == (503, "overloaded", 2)
    assert [await probe(haltwire, path) for path in ("/readyz", "/healthz")] == [503, 200]
    assert (await haltwire.cancel(run)).status == 200
    assert [(await call).code for call in calls] == ["cancelled"] * 2
    await ready(haltwire)
    assert (await haltwire.call(CHAT, other)).status == 200
