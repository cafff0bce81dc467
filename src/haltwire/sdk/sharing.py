"""One connection for all the runs that a process has open at once under the same environment.

Each would otherwise have threads, files and a server of its own, and a hundred runs would use up
the process's files. Nothing is kept once the last of them has ended.
"""

import os
import threading
from collections import Counter
from functools import cache

from haltwire.sdk.connection import Connection


class Lender:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[frozenset[tuple[str, str]], Connection] = {}
        self._borrowers: Counter[Connection] = Counter()

    def lend(self) -> Connection:
        environment = frozenset(os.environ.items())
        with self._lock:
            if environment not in self._open:
                self._open[environment] = Connection()
            self._borrowers[connection := self._open[environment]] += 1
        return connection

    async def take_back(self, connection: Connection) -> None:
        """It closes with its last borrower."""
        with self._lock:
            self._borrowers[connection] -= 1
            if self._borrowers[connection]:
                return
            del self._borrowers[connection]
            self._open = {key: each for key, each in self._open.items() if each is not connection}
        await connection.close()


@cache
def lender_of(process_id: int) -> Lender:
    """A forked process has none of its parent's threads, so it can use none of its connections."""
    return Lender()
