"""The promises: a cap holds and gets used, calls are hardly slowed, and a stop comes at once."""

import asyncio
import random
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from msgspec import json

from bench.harness.client import Client, describe
from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.harness.rounds import take_turns
from bench.targets.haltwire import AS_OPERATOR, RUN_HEADER, audit_run, open_run
from bench.targets.target import Gateway
from bench.traffic.formats import CHAT
from bench.traffic.load import together
from bench.traffic.script import Pace
from bench.traffic.workloads import AGENT, HUGE, SMALL
from haltwire.testing import Reply, ScriptedProvider

OVERSHOOT = "Most spent past a $1 cap, in cents"
CAP_USED = "Least share of a $1 cap used, in %"
LATENCY = "Added latency, in ms"
STOP = "Time to stop, in ms"

_CALLERS = 64
_STREAMS = 20
_LATENCIES = {
    "Small": SMALL,
    "Agent-sized": AGENT,
    "2 MB": HUGE,
    "First streamed event": replace(SMALL, pace=Pace(parts=2, gap_ms=2)),
}
_LONG_STREAM = replace(SMALL, pace=Pace(parts=1000, gap_ms=20))


async def measure(lab: Lab) -> None:
    for subject, measure_one in {"latency": _latency, "stops": _stops, "caps": _caps}.items():
        async with lab.attempt(subject):
            await measure_one(lab)


async def _latency(lab: Lab) -> None:
    gateways = {"direct": lab.direct, **await lab.daemons()}
    for row, workload in _LATENCIES.items():
        turns = {name: await each.turn(workload.alone) for name, each in gateways.items()}
        costs = await take_turns(turns, lab.options.plan.brief.times(3))
        for database in lab.options.databases:
            lab.table(LATENCY)(row, database, costs[database].less(costs["direct"]).elapsed_ms)


async def _stops(lab: Lab) -> None:
    for database in lab.options.databases:
        target = lab.haltwire(database)
        streaming, other = await lab.start(target), await lab.start(target)
        for is_global, (where, told) in product(
            (False, True), (("", streaming), (" elsewhere", other))
        ):
            delays_ms = []
            # One global stop ends all of its streams together, so it takes more rounds.
            for _ in range(lab.options.plan.rounds * (3 if is_global else 1)):
                delays_ms += await _stop(streaming, lab.client(told, AS_OPERATOR), is_global)
            row = f"{'Global stop' if is_global else 'Cancel'}{where}"
            lab.table(STOP)(row, database, delays_ms)
            lab.table(STOP)(row, f"{database}, longest", [max(delays_ms)])


async def _stop(daemon: Gateway, operator: Client, is_global: bool) -> list[float]:
    """From the sending of each order to the end of its stream at the client."""
    told_at: dict[str, float] = {}
    ended_at: dict[str, float] = {}
    runs = [await daemon.calls(_LONG_STREAM) for _ in range(_STREAMS)]
    clients = {calls.headers[RUN_HEADER]: Client(calls.port) for calls in runs}

    async def stream(run_id: str, *request: bytes) -> None:
        with clients[run_id] as client:
            reply = await client.send(*request)
        ended_at[run_id] = time.perf_counter()
        was_cut = run_id in told_at and reply.status == 200 and b'"error"' in reply.body
        require(was_cut, f"a stream was not ended by its order: {describe(reply)}")

    async def order(path: str, run_ids: Iterable[str]) -> None:
        await asyncio.sleep(random.uniform(0, 0.025))  # Out of step with the daemon's polling.
        told_at.update(dict.fromkeys(run_ids, time.perf_counter()))
        await operator.json("POST", path, {})

    async def stop_all() -> None:
        while not all(client.first_event_at for client in clients.values()):
            await asyncio.sleep(0.01)
        if is_global:
            return await order("/v1/stop", clients)
        for run_id in clients:
            await order(f"/v1/runs/{run_id}/cancel", [run_id])

    streams = (stream(each.headers[RUN_HEADER], each.head({}), each.next_body()) for each in runs)
    await together([*streams, stop_all()])
    await operator.json("DELETE", "/v1/stop")
    return [1000 * (ended_at[run_id] - told_at[run_id]) for run_id in clients]


async def _caps(lab: Lab) -> None:
    chance = random.Random(0)
    provider = lab.stack.enter_context(
        ScriptedProvider(lambda _: Reply(output_tokens=chance.randint(500, 4000), delay_s=0.02))
    )
    for workers in (1, 2):
        daemons = await lab.daemons(f"--workers {workers}", provider)
        for (database, daemon), stream, limit in product(daemons.items(), (False, True), (4096, 0)):
            request = {"model": "test-msg", **CHAT.request(SMALL.conversation(), stream)}
            body = json.encode(request | ({"max_tokens": limit} if limit else {}))
            rounds = range(lab.options.plan.long_rounds)
            bills = [await _spend(daemon, provider, body) for _ in rounds]
            row = f"{'Streamed' if stream else 'Plain'}, {'with a' if limit else 'no'} limit"
            column = database if workers == 1 else f"{database}, {workers} workers"
            lab.table(OVERSHOOT)(row, column, [100 * max(0, max(bills) - 1)])
            lab.table(CAP_USED)(row, column, [100 * min(bills)])
            require(max(bills) <= 1, f"{row} on {column} spent ${max(bills)}")


async def _spend(daemon: Gateway, provider: ScriptedProvider, body: bytes) -> float:
    """Every caller goes on until it is refused. Gives the provider's own bill, in dollars."""
    provider.calls.clear()
    with Client(daemon.server.port) as owner:
        run_id = await open_run(owner, dollars=1)

        async def caller() -> None:
            with Client(daemon.server.port, {RUN_HEADER: run_id}) as client:
                while (reply := await client.request("POST", CHAT.path, body)).status != 402:
                    require(reply.status == 200 and b'"usage"' in reply.body, describe(reply))

        await together(caller() for _ in range(_CALLERS))
        charged = (await audit_run(owner, run_id, len(provider.calls)))["dollars"]
    bill = float(provider.bill)
    require(abs(charged - bill) < 1e-9, f"the ledger has ${charged}, and the provider ${bill}")
    return bill
