"""The prompts that were masked in recent runs.

A loop's result has its messages as they came, so a conversation's next run brings them back as
earlier turns, which no server is asked about.
"""

from collections import OrderedDict
from collections.abc import Iterable
from hashlib import sha256

MAX_CHARACTERS = 2**24
ENTRY_CHARACTERS = 200
"""What an entry costs besides its text."""


class Maskings:
    def __init__(self) -> None:
        self._masked: OrderedDict[bytes, str] = OrderedDict()
        self._characters = 0

    def add(self, prompt: str, masked: str) -> None:
        self._forget(digest := _digest(prompt))
        self._masked[digest] = masked
        self._characters += ENTRY_CHARACTERS + len(masked)
        while self._characters > MAX_CHARACTERS:
            self._forget(next(iter(self._masked)))

    def among(self, texts: Iterable[str]) -> dict[str, str]:
        """Those that are found are the last to be forgotten."""
        found = {}
        for text in texts if self._masked else ():
            if (digest := _digest(text)) in self._masked:
                self._masked.move_to_end(digest)
                found[text] = self._masked[digest]
        return found

    def _forget(self, digest: bytes) -> None:
        if digest in self._masked:
            self._characters -= ENTRY_CHARACTERS + len(self._masked.pop(digest))


def _digest(text: str) -> bytes:
    return sha256(text.encode(errors="surrogatepass")).digest()
