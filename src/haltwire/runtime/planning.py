"""Make a flight of a call: whose provider it goes to, in what format, and at what price."""

from collections.abc import Callable

from multidict import CIMultiDict, MultiMapping

from haltwire.dialects import direct
from haltwire.dialects.call import Call
from haltwire.dialects.translation import translate
from haltwire.kernel.periods import utc_day
from haltwire.runtime.access import Visitor
from haltwire.runtime.flight import Flight
from haltwire.runtime.history import History
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.prices.sellers import Seller
from haltwire.runtime.providers import Providers, Route
from haltwire.runtime.providers.routes import route_to
from haltwire.runtime.quote import Quote
from haltwire.store.transaction import Clock
from haltwire.wire.gate import Hold


class Planner:
    def __init__(self, prices: PriceBook, providers: Providers, clock: Clock) -> None:
        self._prices = prices
        self._providers = providers
        self._clock = clock
        self._history = History()

    def proxied(
        self,
        asked: Call,
        visitor: Visitor,
        run_id: str,
        headers: MultiMapping[str],
        query: str,
        is_gone: Callable[[], bool],
    ) -> Flight:
        prices = self._prices
        provider, model, seller = to = self._providers.directory.find(
            asked.model, asked.format, prices
        )
        translation = (
            None if provider.format == asked.format else translate(asked, to.target(prices))
        )
        call = translation.sent if translation else asked.renamed(model)
        route = route_to(provider, model, asked.format, visitor, headers, query)
        quote = self._quote(call, run_id, route, seller)
        return Flight(call, run_id, route, quote, is_gone, translation)

    def direct(self, body: bytes, hold: Hold, run_id: str, is_gone: Callable[[], bool]) -> Flight:
        provider, model, seller = self._providers.directory.find(hold.model, "openai", self._prices)
        call = direct.as_call(body, hold, model)
        route = Route(provider, "", CIMultiDict(), "", account=hash(run_id))
        flight = Flight(call, run_id, route, self._quote(call, run_id, route, seller), is_gone)
        flight.is_direct = True
        return flight

    def _quote(self, call: Call, run_id: str, route: Route, seller: Seller | None) -> Quote:
        if call.variant not in self._prices.model(call.model, seller).tariffs:
            # Someone may just have run the command in our refusal.
            self._prices.refresh(utc_day(self._clock()))
        return Quote(call, run_id, route.account, self._prices, seller, self._history)
