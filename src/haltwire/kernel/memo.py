"""Where the matches lay in texts that were searched before, since an agent resends them all.

It holds offsets under a text's SHA-256 digest, and none of the text.
"""

from haltwire.kernel.shapes import Finding

Rounds = list[list[Finding]]
"""What each search of a text found, after the findings of the one before were masked."""


class Memo:
    """Safe to share between threads: a race can only miscount or forget."""

    def __init__(self, capacity: int = 30_000) -> None:
        """`capacity` counts texts and findings together."""
        self._capacity = self._room = capacity
        self._rounds: dict[bytes, Rounds] = {}

    def clear(self) -> None:
        self._rounds, self._room = {}, self._capacity

    def get(self, digest: bytes) -> Rounds | None:
        return self._rounds.get(digest)

    def put(self, digest: bytes, rounds: Rounds) -> None:
        size = 1 + sum(map(len, rounds))
        if size > self._capacity:
            return
        if size > self._room:
            self.clear()
        self._rounds[digest] = rounds
        self._room -= size
