"""Calls that wait for money: one line for each account, in order of arrival."""

import asyncio
import time
from bisect import insort
from collections.abc import Container


class Place:
    """A call's place in whichever line it is in."""

    def __init__(self, ticket: int) -> None:
        self.ticket = ticket
        self.since_s = time.monotonic()
        self.account_id = ""
        self.turn = asyncio.Event()


class Lines:
    """Only the head of a line asks again, so a settle costs one retry and not one per waiter."""

    def __init__(self) -> None:
        self._lines: dict[str, list[Place]] = {}

    def ahead_of(self, ticket: int) -> Container[str]:
        """The accounts on which an earlier call is waiting."""
        if not self._lines:
            return ()
        return {id for id, line in self._lines.items() if line[0].ticket < ticket}

    def join(self, place: Place, account_id: str) -> None:
        if place.account_id != account_id:
            self.leave(place)
            place.account_id = account_id
            insort(self._lines.setdefault(account_id, []), place, key=lambda p: p.ticket)
            self.nudge(account_id)  # Money may have come free since the call was told to wait.

    def leave(self, place: Place) -> None:
        if line := self._lines.get(place.account_id):
            line.remove(place)
            if not line:
                del self._lines[place.account_id]
            self.nudge(place.account_id)

    def nudge(self, *account_ids: str) -> None:
        for account_id in account_ids if self._lines else ():
            if line := self._lines.get(account_id):
                line[0].turn.set()

    def nudge_all(self) -> None:
        self.nudge(*self._lines)
