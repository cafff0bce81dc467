"""Mask requests without reading again what an agent has sent before, which is nearly all of each.

A part is remembered by its SHA-256 digest, with its masked form if it had anything to mask.
"""

from collections import Counter
from hashlib import sha256

from msgspec import json
from msgspec.structs import astuple

from haltwire.dialects.call import Call
from haltwire.dialects.redacting import Redacted, redact_request
from haltwire.dialects.redacting_parts import Cut, Masked, redact_parts
from haltwire.kernel.redaction import Detector, redactor_for
from haltwire.recent import Recent
from haltwire.runtime.offloading import INLINE_BYTES, off_loop

REMEMBERED_BYTES = 32 * 2**20
ENTRY_BYTES = 900
"""What an entry takes at most, besides its masked form."""
MAX_CUT_BYTES = 8 * 2**20
CUTTING_SPEEDUP = 32
"""How many times faster the worst text is cut than it is masked."""


class Masker:
    def __init__(self) -> None:
        self._known: Recent[tuple[Masked]] = Recent(REMEMBERED_BYTES)

    async def masked(
        self, dialect: type[Call], body: bytes, detectors: frozenset[Detector], key: str
    ) -> Redacted:
        """Each `key` is remembered apart, or a fast answer would tell what another has sent."""
        redactor, size = redactor_for(detectors), len(body)
        if dialect.batched or size > MAX_CUT_BYTES:
            return await off_loop(size, redact_request, dialect, body, redactor)
        if size <= INLINE_BYTES and not redactor.worth_decoding([body]):
            return body, Counter()
        cut, digests = await off_loop(size // CUTTING_SPEEDUP, _cut, dialect, body)
        scope = _scope(key, detectors)
        names = [(scope, *digest) for digest in digests]
        results = {name: known[0] for name in names if (known := self._known.get(name))}
        new = {name: p for name, p in zip(names, cut.parts, strict=True) if name not in results}
        if parts := list(new.values()):
            size = sum(len(part.json) for part in parts)
            redacted = await off_loop(size, redact_parts, parts, redactor)
            for name, result in zip(new, redacted, strict=True):
                results[name] = result
                self._known.put(name, (result,), ENTRY_BYTES + len(result[0] if result else b""))
        masked = [results[name] for name in names]
        total: Counter[str] = Counter()
        for _, counts in filter(None, masked):
            total.update(counts)
        # Joining takes the first part apart again, and only copies the others.
        size = len(cut.parts[0].json) if any(masked) else 0
        return await off_loop(size // CUTTING_SPEEDUP, cut.joined, masked), total


def _scope(key: str, detectors: frozenset[Detector]) -> bytes:
    """A digest, so that no entry keeps its request's set of detectors alive."""
    return sha256(json.encode((key, sorted(map(astuple, detectors))))).digest()


def _cut(dialect: type[Call], body: bytes) -> tuple[Cut, list[tuple[str, bytes]]]:
    cut = Cut(dialect, body)
    return cut, [(part.layout, sha256(part.json).digest()) for part in cut.parts]
