"""What it costs to charge the spans that an app reports."""

from itertools import count
from secrets import token_hex

from msgspec import json

from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.harness.rounds import Cost, Turn, one_at_a_time
from bench.targets.haltwire import audit_run, open_run
from bench.targets.target import Gateway

_BATCHES = (1, 500, 5_000)
_NEW = "########"


async def measure(lab: Lab) -> None:
    daemons = await lab.daemons("HALTWIRE_OTEL_INGRESS_ENABLED=true")
    for size in _BATCHES:
        costs = await lab.compare({name: _turn(lab, each, size) for name, each in daemons.items()})
        for database, cost in costs.items():
            elapsed_us = [1000 * each for each in cost.elapsed_ms]
            lab.table("Charging a span, in µs")(database, f"In batches of {size:,}", elapsed_us)


def _turn(lab: Lab, daemon: Gateway, size: int) -> Turn:
    spans, client, serials = [_span() for _ in range(size)], lab.client(daemon), count()
    template = json.encode({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})

    async def one_round(seconds: float) -> Cost:
        run_id, first = await open_run(client), next(serials)

        async def report() -> None:
            body = template.replace(_NEW.encode(), b"%08x" % next(serials))
            answer = await client.fetch("POST", f"/r/{run_id}/v1/traces", body)
            require(not json.decode(answer), f"spans were rejected: {answer!r}")

        cost = await one_at_a_time(report, daemon.server.cpu_seconds, size)(seconds)
        await audit_run(client, run_id, size * (next(serials) - first - 1))
        return cost

    return one_round


def _span() -> dict[str, object]:
    said = {
        "request.model": "gpt-4o",
        "response.id": _NEW + token_hex(8),
        "usage.input_tokens": "9",
    }
    attributes = [{"key": f"gen_ai.{k}", "value": {"stringValue": v}} for k, v in said.items()]
    return {"traceId": _NEW + token_hex(12), "spanId": token_hex(8), "attributes": attributes}
