"""One call, from its arrival to its charge."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from haltwire.dialects.call import Call, temperature_of
from haltwire.dialects.translation import Translation
from haltwire.kernel.accounts import UNLIMITED, Hold
from haltwire.kernel.commands import Rows
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.holding import Granted
from haltwire.kernel.settling import Exchange, Settle, whole_hold
from haltwire.runtime.interrupts import Interruptible
from haltwire.runtime.providers import Route
from haltwire.runtime.quote import Quote


class Flight(Interruptible):
    rows: Rows
    hold: Hold
    ancestor_ids: Sequence[str] = ()
    charge: Charge
    sent_s = 0.0
    waited_s = 0.0
    """For money."""
    is_traced = False
    deadline_us = UNLIMITED
    settlement: "asyncio.Future[str] | None" = None
    marks: tuple[str, ...] | None = None
    """As `Settle` takes them."""
    ticket = 0
    step = 0
    """Set if the call has taken its loop already."""
    is_direct = False
    travels_light = False
    heard = True
    """Set on each sign of progress, and cleared by the sweep."""
    quiet_since_s = 0.0
    is_waiting = True
    _temperature: float | None = None

    def __init__(
        self,
        call: Call,
        run_id: str,
        route: Route,
        quote: Quote,
        is_gone: Callable[[], bool],
        translation: Translation | None = None,
    ) -> None:
        self.arrived_s = time.monotonic()
        self.call = call
        self.run_id = run_id
        self.route = route
        self.quote = quote
        self.is_gone = is_gone
        self.meter = call.meter()
        self.is_streaming = call.stream
        self.asked = translation.asked if translation else call
        """The call in its client's format. `call` is in its provider's."""
        self.translator = translation.translator(self.meter) if translation else None

    def take(self, granted: Granted) -> None:
        self.hold, self.deadline_us = granted.hold, granted.deadline_us
        self.ancestor_ids = granted.ancestor_ids
        self.is_waiting, self.heard = False, True
        if self.stop is Outcome.TIMED_OUT:  # The wait ran out while the hold was being committed.
            self.stop = None

    def hear(self) -> None:
        self.heard = True

    def body(self) -> bytes:
        """The request as it must leave, to stay within its hold."""
        hold = self.hold
        limit = hold.output_limit or (hold.output_tokens if self.call.needs_limit else 0)
        return self.call.edited(limit, hold.hosted_uses, self.route.provider.limit_field)

    def drop_request(self) -> None:
        """Keep of it only what the charge needs. A translator goes on reading it."""
        if self.translator is None:
            with suppress(Refused):
                self.quote.do_without_request()
                self._temperature = temperature_of(self.call.body) if self.is_traced else None
                self.call.drop_body()

    def charge_for(self, outcome: Outcome) -> Charge:
        meter = self.meter
        if meter.exact and meter.usage:
            return self.quote.exact(self.hold, meter, meter.usage, outcome)
        if self._is_free(outcome):
            return Charge(outcome if outcome is Outcome.UNSENT else Outcome.REJECTED)
        if self.is_streaming:
            return self.quote.estimate(self.hold, meter, outcome, time.monotonic() - self.sent_s)
        return whole_hold(self.hold, outcome)

    def lacks_input_count(self, outcome: Outcome) -> bool:
        """Whether the charge is still to be made, and will rest on the input bound."""
        unreported = self.is_streaming and not (self.settlement or self.meter.usage)
        return unreported and not self._is_free(outcome)

    def settle_command(self) -> Settle:
        exchange = self._exchange() if self.is_traced else None
        return Settle(self.rows, self.charge, self.quote.bookmark, self.marks, exchange)

    def _exchange(self) -> Exchange:
        asked, meter = self.asked, self.meter
        said = meter.model[:512], meter.finish_reason[:64]
        temperature = temperature_of(asked.body) if asked.body else self._temperature
        return Exchange(asked.operation, asked.limit, temperature, *said)

    def _is_free(self, outcome: Outcome) -> bool:
        refused_in_stream = self.meter.failed and not (self.meter.began or self.meter.usage)
        return outcome in (Outcome.UNSENT, Outcome.REJECTED) or refused_in_stream
