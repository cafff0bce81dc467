"""The prompts that were masked in recent runs.

A loop's result has its messages as they came, so a conversation's next run brings them back as
earlier turns, which no server is asked about.
"""

from collections.abc import Iterable
from hashlib import sha256

from haltwire.recent import Recent

MAX_CHARACTERS = 2**24
ENTRY_CHARACTERS = 200
"""What an entry costs besides its text."""


class Maskings:
    def __init__(self) -> None:
        self._masked: Recent[str] = Recent(MAX_CHARACTERS)

    def add(self, prompt: str, masked: str) -> None:
        self._masked.put(_digest(prompt), masked, ENTRY_CHARACTERS + len(masked))

    def among(self, texts: Iterable[str]) -> dict[str, str]:
        """Those that are found are the last to be forgotten."""
        found = {}
        for text in texts if self._masked else ():
            if (masked := self._masked.get(_digest(text))) is not None:
                self.add(text, masked)
                found[text] = masked
        return found


def _digest(text: str) -> bytes:
    return sha256(text.encode(errors="surrogatepass")).digest()
