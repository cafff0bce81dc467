"""What redaction with every detector adds to one call at a time.

It waits for no commit of its own, so one database is enough.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from bench.harness.lab import Lab
from bench.traffic.conversation import Conversation
from bench.traffic.script import SIGNATURE
from bench.traffic.shapes import repeated
from bench.traffic.texts import CONTRIVED, TEXTS, prose, session
from bench.traffic.workloads import Workload
from haltwire.kernel.scanner import BUILT_IN

_SIZES = {"200 KB": 200_000, "2 MB": 2_000_000}
_OWN = {"name": "staff id", "pattern": r"\bE-\d{6}\b"}
_POLICY_FILE = {
    "policies": [
        {"name": "redacting", "redact": [*BUILT_IN]},
        {"name": "own", "redact": [*BUILT_IN, _OWN]},
    ]
}
_WITH_OWN = "prose, with a user's pattern too"


async def measure(lab: Lab) -> None:
    daemon = await lab.start(lab.haltwire(lab.options.databases[0]).with_files(_POLICY_FILE))
    for title, row, column, conversation in _cases():
        plain = Workload(row, partial(_signed, conversation))
        policy = "own" if row == _WITH_OWN else "redacting"
        masked = await daemon.turn(replace(plain, masked=True), policy)
        costs = await lab.compare({"plain": await daemon.turn(plain), "masked": masked})
        lab.table(title)(row, column, costs["masked"].less(costs["plain"]).elapsed_ms)


def _cases() -> Iterator[tuple[str, str, str, Callable[[], Conversation]]]:
    for size, count in _SIZES.items():
        for name, lines in (TEXTS | {_WITH_OWN: prose}).items():
            for age, is_new in (("new", True), ("sent again", False)):
                made = partial(session, lines, count, is_new)
                yield "Added by redaction, in ms", name, f"{size}, {age}", made
        for name, unit in CONTRIVED.items():
            made = partial(repeated, unit, count)
            yield "Added by redaction to contrived text, in ms", name, size, made


def _signed(make: Callable[[], Conversation]) -> Conversation:
    conversation = make()
    return replace(conversation, question=f"{conversation.question}\n{SIGNATURE}")
