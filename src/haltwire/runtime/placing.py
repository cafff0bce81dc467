"""Get a flight its hold: ask, and as the answer says tighten the bound, wait in line or refuse."""

import time

from haltwire.kernel.admission import Shortfall, Slack, Tighten, Wait
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import Command
from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.holding import Admit, Granted, Stopped
from haltwire.kernel.periods import SUBSCRIPTION, day_id, utc_day
from haltwire.kernel.settling import HandOver, Settle
from haltwire.runtime import refusals
from haltwire.runtime.access import Visitor
from haltwire.runtime.flight import Flight
from haltwire.runtime.lines import Lines, Place
from haltwire.runtime.providers import Providers
from haltwire.runtime.reports import find_run
from haltwire.runtime.telemetry.tally import BUDGET_WAIT, Tally
from haltwire.store.connection import StoreDown
from haltwire.store.store import Store
from haltwire.store.tables import HOLDS

DIRECT_PREFIX = "direct-"


class Placer:
    def __init__(
        self,
        store: Store,
        providers: Providers,
        holder: str,
        lines: Lines,
        owed: list[Command[object]],
        tally: Tally,
    ) -> None:
        self._store = store
        self._providers = providers
        self._holder = holder
        self._lines = lines
        self._owed = owed
        self._tally = tally

    async def place(self, flight: Flight, visitor: Visitor) -> Granted:
        """Raises `Refused`, `Stale` or `Interrupted`."""
        place: Place | None = None
        try:
            while True:
                command = self._admit_command(flight, visitor)
                flight.rows = command.rows()
                try:
                    answer = await self._store.submit(command)
                except StoreDown:  # The hold may have been committed all the same.
                    self._owed.append(Settle(flight.rows, Charge(Outcome.UNSENT)))
                    raise
                match answer:
                    case Granted():
                        return answer
                    case Tighten() if flight.quote.slack is Slack.CHEAP:
                        flight.quote.tighten_from_history(answer.bookmark)
                    case Tighten():
                        with flight:
                            await self.count_input(flight)
                    case Wait():
                        place = place or Place(flight.ticket)
                        self._lines.join(place, answer.account_id)
                        with flight:
                            await place.turn.wait()
                        place.turn.clear()
                    case Stopped():
                        raise refusals.stopped(answer)
                    case Shortfall() if flight.quote.can_pin:
                        flight.quote.pin()
                    case Shortfall() if flight.quote.count_failed:
                        raise refusals.uncounted()
                    case Shortfall():
                        raise refusals.short(answer, flight.call)
                    case _:
                        raise refusals.unpriceable(flight.call, flight.quote.price_name)
        finally:
            if place:
                self._lines.leave(place)
                flight.waited_s = time.monotonic() - place.since_s
                self._tally.observe(BUDGET_WAIT, flight.waited_s)

    def _admit_command(self, flight: Flight, visitor: Visitor) -> Admit:
        call, day = flight.call, day_id(utc_day(self._store.clock()), visitor.caller.key)
        return Admit(
            hold_id=f"{DIRECT_PREFIX * flight.is_direct}{self._holder}-{flight.ticket}",
            holder=self._holder,
            caller=visitor.caller,
            registry=visitor.registry,
            run_id=flight.run_id,
            period_id=SUBSCRIPTION if flight.route.on_subscription else day,
            provider=flight.route.provider.name,
            model=call.model,
            ask=flight.quote.ask(),
            priced=flight.quote.priced,
            unbounded=bool(call.unbounded),
            queued=self._lines.ahead_of(flight.ticket),
            step=flight.step,
        )

    async def count_input(self, flight: Flight) -> None:
        counted, failed = await self._providers.count_input(flight.route, flight.call)
        flight.quote.tighten_to(counted, failed=failed)

    async def take_over(self, hold_id: str, run_id: str, caller: Caller) -> int:
        """Release the hold of a direct call that has come to the proxy, and give its step."""
        # Any other hold is the proxy's own, and to release it would make its call free.
        is_direct = hold_id.startswith(DIRECT_PREFIX) and hold_id.isprintable()
        hold = await self._store.read(HOLDS.get, hold_id) if is_direct else None
        if hold is None or hold.run_id != run_id:
            return 0
        await self._store.read(find_run, caller, run_id)
        return await self._store.submit(HandOver(hold))
