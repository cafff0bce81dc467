"""What a live reply's headers tell its client."""

import re

from multidict import CIMultiDict

from haltwire.kernel.events import Charge
from haltwire.kernel.money import NANOS_PER_DOLLAR
from haltwire.runtime.flight import Flight
from haltwire.runtime.outbound import Answer
from haltwire.runtime.providers.routes import relayed_headers, translated_headers
from haltwire.server.guard import RUN_HEADERS

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def opening_headers(flight: Flight, reply: Answer) -> CIMultiDict[str]:
    hold = flight.hold
    if flight.translator:
        headers = translated_headers(reply, is_stream=flight.is_streaming)
    else:
        headers = relayed_headers(reply)
    for name in RUN_HEADERS:
        headers[name] = hold.run_id
    headers["X-RiskKernel-Step"] = str(hold.step)
    if hold.output_limit:
        headers["X-Haltwire-Output-Limit"] = str(hold.output_limit)
    return headers


def writable(headers: CIMultiDict[str]) -> CIMultiDict[str]:
    """aiohttp reads control characters in a provider's headers, but refuses to write them."""
    return CIMultiDict(pair for pair in headers.items() if not _CONTROL.search("".join(pair)))


def add_charge(headers: CIMultiDict[str], charge: Charge, halt_reason: str) -> None:
    """For a plain reply alone: a stream's headers leave before its charge is known."""
    tokens = charge.usage.input_tokens + charge.usage.output_tokens
    headers["X-RiskKernel-Cost-Usd"] = f"{charge.nanos / NANOS_PER_DOLLAR:.6f}"
    headers["X-RiskKernel-Tokens"] = str(tokens)
    if halt_reason:
        headers["X-RiskKernel-Halt-Reason"] = halt_reason
