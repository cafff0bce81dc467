"""Hold, call, settle. No call leaves without a durable hold, and no hold is left open."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from multidict import MultiMapping

from haltwire.dialects.call import Call
from haltwire.kernel.accounts import Bookmark
from haltwire.kernel.callers import Caller
from haltwire.kernel.commands import Command
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Outcome
from haltwire.kernel.holding import NoteRefusal
from haltwire.kernel.periods import utc_day
from haltwire.kernel.settling import whole_hold
from haltwire.runtime import refusals
from haltwire.runtime.access import Access, Visitor
from haltwire.runtime.approvals import Approvals
from haltwire.runtime.flight import Flight
from haltwire.runtime.flights import Flights
from haltwire.runtime.interrupts import Interrupted
from haltwire.runtime.lines import Lines
from haltwire.runtime.placing import Placer
from haltwire.runtime.planning import Planner
from haltwire.runtime.policies.loading import PolicyWatch
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.providers import Providers
from haltwire.runtime.referee import Referee
from haltwire.runtime.runs import is_run_id, run_for
from haltwire.runtime.settings import Settings
from haltwire.runtime.telemetry.tally import OVERHEAD, REFUSALS, Tally
from haltwire.runtime.telemetry.traces import marks_of
from haltwire.store import queries
from haltwire.store.connection import StoreDown
from haltwire.store.store import Store
from haltwire.wire.gate import HOLD_HEADER, Hold

log = logging.getLogger(__name__)


class Governor:
    def __init__(
        self, settings: Settings, store: Store, prices: PriceBook, providers: Providers
    ) -> None:
        self.settings = settings
        self.store = store
        self.prices = prices
        self.providers = providers
        self.access = Access(settings, store)
        self.approvals = Approvals(store)
        self.referee = Referee(store, self.approvals, settings)
        self.policy_watch = PolicyWatch(settings, store, providers.reload)
        self.holder = secrets.token_hex(8)
        self.flights = Flights(settings.wait_s, settings.silence_s)
        self.lines = Lines()
        self.owed: list[Command[object]] = []
        """Charges that the store could not take. Until it does, their holds keep counting."""
        self.guarded = 0
        """Calls under a policy, which can wait for a person before or after their flight."""
        self.closing = False
        self.tally = Tally(store)
        self.is_traced = False
        self.expects_reports = settings.takes_spans
        """Whether a proxied call leaves the marks by which a report of it is known."""
        self._planner = Planner(prices, providers, store.clock)
        self._placer = Placer(store, providers, self.holder, self.lines, self.owed, self.tally)

    async def admit(
        self,
        call: Call,
        visitor: Visitor,
        run_id: str,
        headers: MultiMapping[str],
        query: str,
        is_gone: Callable[[], bool],
    ) -> Flight:
        """Place the call's hold, waiting for money if need be, or raise `Refused` or `Stale`.

        The caller must `land` the flight, whatever becomes of it.
        """
        try:
            flight = self._planner.proxied(call, visitor, run_id, headers, query, is_gone)
            if flight.route.provider.aws:
                await self.providers.check_credentials(flight.route)
        except Refused as refused:
            if refused.code == "missing_provider_key" and visitor.caller.scope:
                await self.store.submit(NoteRefusal(run_id, refused.code, refused.message))
            raise
        if self.expects_reports:
            flight.marks = marks_of(headers.get("traceparent", ""))
        if hold_id := headers.get(HOLD_HEADER):
            flight.step = await self._placer.take_over(hold_id, run_id, visitor.caller)
        return await self._take_off(flight, visitor)

    async def admit_direct(
        self, body: bytes, hold: Hold, visitor: Visitor, run_id: str, is_gone: Callable[[], bool]
    ) -> Flight:
        """The same for a call that its client will send by itself."""
        flight = self._planner.direct(body, hold, run_id, is_gone)
        flight.marks = () if self.expects_reports else None
        return await self._take_off(flight, visitor)

    async def _take_off(self, flight: Flight, visitor: Visitor) -> Flight:
        self.check_capacity()
        flight.is_traced = self.is_traced
        self.flights.add(flight)
        try:
            flight.take(await self._placer.place(flight, visitor))
        except BaseException as error:
            self.flights.remove(flight)
            if isinstance(error, Interrupted):
                refused = refusals.interrupted(flight.run_id, error.outcome, waiting=True)
                self.tally.count(REFUSALS, refused.code)
                raise refused from None
            if isinstance(error, Refused):
                self.tally.count(REFUSALS, error.code)
            raise
        return flight

    async def run_meant(self, caller: Caller, named: str) -> str:
        """A run's token decides the run, unless the name is of one below it."""
        if not caller.scope:
            return run_for(named, caller.key, utc_day(self.store.clock()))
        if named not in ("", caller.scope) and is_run_id(named):
            run = await self.store.read(queries.run, named)
            if run and caller.owns(run):
                return named
        return caller.scope

    def check_capacity(self, others: int = 0) -> None:
        """`others` counts what another door is serving."""
        if self.closing:
            raise refusals.shutting_down()
        serving = max(len(self.flights), self.guarded - 1) + others
        if serving + len(self.owed) >= self.settings.max_calls:
            if self.owed:
                raise StoreDown(self.store.fault or "earlier calls are still being recorded")
            raise Refused(
                "overloaded",
                f"haltwire is serving {serving} calls, which is all that it takes at "
                "once. This one was not sent. Try again shortly.",
            )

    def settle(self, flight: Flight, outcome: Outcome) -> "asyncio.Future[str]":
        """Start to replace the hold by the call's charge. Only the first outcome counts."""
        if flight.settlement is None:
            try:
                flight.charge = flight.charge_for(outcome)
            except Exception:  # Whatever a reply held, its hold must not stay open.
                log.exception("A call could not be priced, and is charged its whole hold.")
                flight.charge = whole_hold(flight.hold, outcome)
            flight.settlement = self.store.submit(flight.settle_command())
        return flight.settlement

    async def land(self, flight: Flight, outcome: Outcome) -> str:
        """Settle, and give the reason for which the run is now halted, if it is.

        It never raises: the reply is paid for, and the hold stands until the store takes a charge.
        """
        try:
            if flight.lacks_input_count(outcome):
                with suppress(Refused):  # The looser bound will do.
                    flight.quote.tighten_from_history(Bookmark())
                    if flight.quote.slack and not self.closing:
                        await self._placer.count_input(flight)
            ended_s = time.monotonic()
            halt_reason = await self.settle(flight, outcome)
            if flight.sent_s:
                before_s = flight.sent_s - flight.arrived_s - flight.waited_s
                self.tally.observe(OVERHEAD, before_s + time.monotonic() - ended_s)
            return halt_reason
        except Exception as error:
            if not isinstance(error, StoreDown):
                log.exception("A call could not be settled, and is charged its whole hold.")
                flight.charge = whole_hold(flight.hold, outcome)
            self.owed.append(flight.settle_command())
            return ""
        finally:
            self.flights.remove(flight)
            self.lines.nudge(flight.run_id, *flight.ancestor_ids, *flight.rows.period_ids)
