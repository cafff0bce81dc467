"""The calls that this process is serving, and the one sweep that ends any whose time is up.

A sweep costs less than a timer for each call and another for each event, and it leaves request
handlers uncancelled except where they say that they can be.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from haltwire.kernel.accounts import Run
from haltwire.kernel.events import Outcome
from haltwire.kernel.standing import deadline_of
from haltwire.runtime.flight import Flight

USAGE_WAIT_S = 5


class Flights:
    def __init__(self, wait_s: float, silence_s: float) -> None:
        self._wait_s = wait_s
        self._silence_s = silence_s
        self._flights: set[Flight] = set()
        self._tickets = count(1)
        self.any = asyncio.Event()

    def __len__(self) -> int:
        return len(self._flights)

    def __iter__(self) -> Iterator[Flight]:
        return iter(self._flights)

    def add(self, flight: Flight) -> None:
        flight.ticket = next(self._tickets)
        self._flights.add(flight)
        self.any.set()

    def remove(self, flight: Flight) -> None:
        self._flights.remove(flight)

    def review(self, families: Mapping[str, Sequence[Run]]) -> None:
        """Take up any cancel or extension of these runs."""
        for flight in self._flights:
            if family := families.get(flight.run_id):
                if any(run.cancelled_us for run in family):
                    flight.interrupt(Outcome.CANCELLED)
                elif not flight.is_waiting:
                    flight.deadline_us = deadline_of(family)

    def interrupt_all(self, outcome: Outcome) -> None:
        for flight in self._flights:
            flight.interrupt(outcome)

    def sweep(self, now_s: float, now_us: int) -> None:
        if not self._flights:
            self.any.clear()
        for flight in self._flights:
            if flight.heard:
                flight.heard, flight.quiet_since_s = False, now_s
            patience_s = self._wait_s if flight.is_waiting else self._silence_s
            if now_us >= flight.deadline_us:
                flight.interrupt(Outcome.DEADLINE)
            elif now_s - flight.quiet_since_s > patience_s:
                flight.interrupt(Outcome.TIMED_OUT)
            elif flight.is_gone() and not _is_worth_finishing(flight, now_s):
                flight.interrupt(Outcome.DISCONNECTED)


def _is_worth_finishing(flight: Flight, now_s: float) -> bool:
    """With the client gone: whether to read on, so that the call is charged exactly."""
    if flight.is_waiting:
        return False
    usage_is_next = flight.meter.answered and now_s - flight.quiet_since_s < USAGE_WAIT_S
    return usage_is_next or not flight.call.stream
