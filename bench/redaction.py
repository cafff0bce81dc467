"""The CPU time that redaction adds to a request. Run it with `python -m bench.redaction`."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import msgspec

from bench.conversation import Conversation, agent_session
from bench.formats import CHAT, MESSAGES, RESPONSES, Format
from bench.texts import BYTES_PER_TURN, TEXTS, sessions
from haltwire.dialects import DIALECTS
from haltwire.dialects.redacting import redact_request
from haltwire.kernel.redaction import Detector, Redactor
from haltwire.kernel.scanner import BUILT_IN

SIZES = (200_000, 2_000_000)
FINDS = ("ann{}@example.com", "203.0.113.{}", "password=hunter{}", "4111 1111 1111 1111")
HOSTILE = {
    "one run of digits": "4",
    "one word": "a",
    "at signs": "a@",
    "cards that fail the check": "4111 ",
    "IBANs that fail the check": "BE00 1234 5678 9012 ",
    "versions, one a line": "version 1.2.3.4\n",
    "key headers": "-----BEGIN PRIVATE KEY-----",
    "options": " -u a:bbbbbb --token aaaaaa",
    "escapes": "\\u0040",
    "nothing but addresses": "a@b.co ",
}


def _with_results(size: int, result: Callable[[int, str], str]) -> Conversation:
    session = agent_session(size // BYTES_PER_TURN)
    turns = (replace(t, result=result(n, t.result)) for n, t in enumerate(session.turns))
    return replace(session, turns=tuple(turns))


def _cases(size: int) -> Iterator[tuple[str, Format, Conversation]]:
    for wire in (CHAT, MESSAGES, RESPONSES):
        yield f"agent, {wire.name}", wire, _with_results(size, lambda _, text: text)

    def with_find(number: int, text: str) -> str:
        return f"{text}\n{FINDS[number % len(FINDS)].format(number % 256)}"

    for name, lines in TEXTS.items():
        yield name, CHAT, next(sessions(lines(), size))
    yield "a match in every turn", CHAT, _with_results(size, with_find)
    for name, unit in HOSTILE.items():
        yield name, CHAT, Conversation(system="", question=unit * (size // len(unit)))


def _measure(wire: Format, conversation: Conversation, redactor: Redactor) -> str:
    """Cold is with no text remembered. Warm is the same request again, as on an agent's turns."""
    body = msgspec.json.encode({"model": wire.model, **wire.request(conversation, stream=False)})
    dialect = next(each for each in DIALECTS if each.path == wire.path)
    cold_ms: list[float] = []
    warm_ms: list[float] = []
    while sum(cold_ms) < 100:
        redactor.forget()
        for times_ms in (cold_ms, warm_ms):
            start = time.process_time()
            _, counts = redact_request(dialect, body, redactor)
            times_ms.append((time.process_time() - start) * 1000)
    cold, warm = (f"{min(ms):7.2f} {statistics.median(ms):7.2f}" for ms in (cold_ms, warm_ms))
    return f"{len(body) // 1000:>6} KB cold {cold} warm {warm} {counts.total():>6} masked"


def main() -> None:
    redactor = Redactor(map(Detector, BUILT_IN))
    print("Milliseconds, best and median")
    for cases in zip(*map(_cases, SIZES), strict=True):
        figures = (_measure(wire, conversation, redactor) for _, wire, conversation in cases)
        print(f"{cases[0][0]:<26}", *figures)


if __name__ == "__main__":
    main()
