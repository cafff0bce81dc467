"""Time a scrape and span ingress, on a ledger that `bench.fill` has filled. It adds to the ledger.

HALTWIRE_DATA_DIR=.bench/full python -m bench.telemetry
"""

import asyncio
import time
from collections.abc import Mapping
from secrets import token_hex
from statistics import median

import uvloop

from bench.client import Client, describe, request_head
from bench.failure import Failure
from bench.fill import ledger_variables, require_throwaway_ledger
from bench.server import fresh_home, serving
from bench.targets.direct import mock_upstream
from bench.targets.haltwire import Haltwire

_SCRAPES = 21
_FIRST_SCRAPE_AFTER_S = 1
_TOKEN = "made-up-metrics-token"
_BATCHES = 5
_SPANS = 512


async def measure(ledger: Mapping[str, str]) -> None:
    settings = {"HALTWIRE_OTEL_INGRESS_ENABLED": "true", "HALTWIRE_METRICS_TOKEN": _TOKEN}
    target = Haltwire(env={**ledger, **settings})
    with fresh_home() as home:
        async with mock_upstream() as upstream:
            async with serving(target.launch(home, upstream), home) as server:
                await asyncio.sleep(_FIRST_SCRAPE_AFTER_S)
                with Client(server.port) as client:
                    first, *later = [await _scrape(client, server.port) for _ in range(_SCRAPES)]
                    print(f"{first * 1000:8.1f} ms  the first scrape, a second after a start")
                    print(f"{median(later) * 1000:8.1f} ms  any other")
                    each_s = median([await _report(client) for _ in range(_BATCHES)]) / _SPANS
                    print(f"{each_s * 1e6:8.0f} µs  to charge a span, in batches of {_SPANS}")


async def _scrape(client: Client, port: int) -> float:
    started = time.perf_counter()
    bearer = {"Authorization": f"Bearer {_TOKEN}"}
    reply = await client.send(request_head("GET", port, "/metrics", bearer, 0))
    if not reply.first_line.startswith(b"HTTP/1.1 200"):
        raise Failure(f"/metrics gave {describe(reply)}")
    return time.perf_counter() - started


async def _report(client: Client) -> float:
    spans = [_span() for _ in range(_SPANS)]
    request = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    started = time.perf_counter()
    if rejected := await client.json("POST", f"/r/{token_hex(8)}/v1/traces", request):
        raise Failure(f"/v1/traces gave {rejected}")
    return time.perf_counter() - started


def _span() -> dict[str, object]:
    said = {"request.model": "gpt-4o", "response.id": token_hex(16), "usage.input_tokens": "9"}
    attributes = [{"key": f"gen_ai.{k}", "value": {"stringValue": v}} for k, v in said.items()]
    return {"traceId": token_hex(16), "spanId": token_hex(8), "attributes": attributes}


if __name__ == "__main__":
    require_throwaway_ledger()
    uvloop.run(measure(ledger_variables()))
