"""Put a price on one call: its worst case before it goes, and its charge after."""

from collections.abc import Hashable

from msgspec.structs import replace

from haltwire.dialects.call import Call
from haltwire.dialects.hosted import ROUND_OUTPUT_TOKENS
from haltwire.dialects.meter import Meter
from haltwire.kernel.accounts import UNLIMITED, Bookmark, Hold
from haltwire.kernel.admission import ROOMY_LIMIT, Ask, Slack
from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.money import to_nanos
from haltwire.kernel.pricing import Rates, Tariff, Usage
from haltwire.runtime.history import SMALL_INPUT_TOKENS, Comparison, History, is_comparable
from haltwire.runtime.prices.book import OWN, PriceBook
from haltwire.runtime.prices.sellers import Seller

HIDDEN_TOKENS_PER_S = 200
"""What a cut stream is assumed to have produced unseen, as reasoning or in buffers."""
HIDDEN_TOKENS_AT_LEAST = 64
SEEN_BYTES_PER_TOKEN = 2

_NO_PRICE = Tariff(Rates())


class Quote:
    def __init__(
        self,
        call: Call,
        run_id: str,
        account: int,
        prices: PriceBook,
        seller: Seller | None,
        history: History,
    ) -> None:
        self.call = call
        self._run_id = run_id
        self._prices = prices
        self._seller = seller
        self._history = history
        self._model = model = prices.model(call.model, seller)
        self._compared: Comparison | None = None
        self.count_failed = False
        self.bookmark: Bookmark | None = None
        self.priced = call.variant in model.tariffs
        self._asked_tariff = self._held_tariff = model.tariffs.get(call.variant, _NO_PRICE)

        # An account setting or an alias can make the provider serve something dearer than was
        # asked for. Assume the worst until one of its replies has shown what it does.
        self._account = account
        self._served_as = history.served_as.get(self._request_key())
        name, variant = self._served_as or (call.model, call.account_may_pick or call.variant)
        served = prices.model(name, seller).tariffs.get(variant)
        if served and served != self._asked_tariff:
            self._held_tariff = self._asked_tariff.dearer(served)

        self.input_tokens = self._quick_bound()
        self._is_comparable = is_comparable(call)
        self.slack = Slack.CHEAP if self._is_comparable else self._countable()

    def ask(self) -> Ask:
        call, model, hosted = self.call, self._model, self.call.hosted
        tokens = self.input_tokens * call.passes
        use_tokens = hosted.result_tokens + hosted.rounds * self.input_tokens if hosted else 0
        uses = hosted.uses if hosted else 0
        rates = self._held_tariff.rates(tokens + uses * use_tokens)
        input_rate = rates.dearest_input(call.prompt.caching, call.prompt.audio)
        output_rate = rates.dearest_output(call.audio_output)
        use_picos = use_tokens * input_rate
        if hosted:
            use_tokens += hosted.rounds * ROUND_OUTPUT_TOKENS
            use_picos += hosted.rounds * ROUND_OUTPUT_TOKENS * output_rate
            use_picos += hosted.web_searches * rates.web_searches
            use_picos += hosted.file_searches * rates.file_searches

        wanted, chosen, most = call.limit, True, model.max_output_tokens
        if wanted is None:
            wanted = most = most or ROOMY_LIMIT
            # Some servers refuse a limit that does not fit in the context beside the input.
            # There, hold the most that the model can write, and send no limit if that fits.
            crowded = self.input_tokens + wanted > model.limits.context_tokens
            chosen = crowded and not call.needs_limit
            if chosen:
                wanted = model.max_output_tokens or model.limits.context_tokens
        return Ask(
            input_tokens=tokens + use_tokens,
            input_nanos=to_nanos(tokens * input_rate + use_picos),
            output_picos=output_rate * call.copies,
            copies=call.copies,
            wanted=wanted if call.copies else 0,
            chosen=chosen,
            most_accepted=most or UNLIMITED,
            floor=call.floor,
            uses=uses,
            use_tokens=use_tokens,
            use_nanos=to_nanos(use_picos),
            slack=self.slack,
            final=not (self.count_failed or self.can_pin),
        )

    def tighten_from_history(self, bookmark: Bookmark) -> None:
        if self.slack is Slack.CHEAP:
            self._compared = self._history.compare(
                self._run_id, self.call, self._model.limits, bookmark
            )
            self.input_tokens = min(self.input_tokens, self._compared.input_tokens)
            self.slack = self._countable()

    def tighten_to(self, counted: int | None, *, failed: bool) -> None:
        self.input_tokens = counted or self.input_tokens
        self.count_failed = failed
        self.slack = Slack.NONE

    def do_without_request(self) -> None:
        """Outline it for later calls now. If its stream is cut, the provider cannot count it."""
        self.tighten_from_history(Bookmark())
        self.slack = Slack.NONE

    @property
    def price_name(self) -> str:
        """What the price file would call the model."""
        return (self._seller.prefix if self._seller else "") + self.call.model

    @property
    def can_pin(self) -> bool:
        """Whether the hold rests on a guess at the tier, which the request could settle."""
        is_guess = self._served_as is None and self._held_tariff is not self._asked_tariff
        return is_guess and bool(self.call.pin)

    def pin(self) -> None:
        self.call.pin_variant()
        self._held_tariff = self._asked_tariff

    def exact(self, hold: Hold, meter: Meter, usage: Usage, outcome: Outcome) -> Charge:
        """The charge for the usage that the provider reported, even if it passes the hold."""
        name, variant, tariff = self._served(meter)
        priced_at = tariff or self._held_tariff
        self._learn(meter, usage, (name, variant))
        limit = hold.output_limit
        return Charge(
            outcome,
            priced_at.cost_nanos(usage),
            usage,
            estimated=tariff is None and self.priced,
            model=name if name != hold.model else "",
            variant=variant,
            priced=tariff is not None or self.priced,
            cut_short=limit > 0 and (meter.at_limit or usage.output_tokens == limit),
            saved_nanos=priced_at.cache_saving_nanos(usage) if usage.cache_read else 0,
            response_id=meter.response_id[:256],
        )

    def estimate(self, hold: Hold, meter: Meter, outcome: Outcome, elapsed_s: float) -> Charge:
        """The charge for a stream whose usage never came: generous, and at most its hold."""
        call, ask = self.call, self.ask()
        hidden = HIDDEN_TOKENS_AT_LEAST + int(elapsed_s * HIDDEN_TOKENS_PER_S)
        output = meter.output_bytes // SEEN_BYTES_PER_TOKEN + hidden * call.copies
        output = min(
            max(output, meter.usage.output_tokens if meter.usage else 0), hold.output_tokens
        )
        named = self._served(meter)[2] if meter.variant is not None else None
        tariff = named or self._held_tariff
        rates = tariff.rates(self.input_tokens)
        picos = output * rates.dearest_output(call.audio_output)
        if meter.usage and meter.usage.input_tokens:
            usage = replace(meter.usage, output=0, audio_output=0)
            nanos = tariff.cost_nanos(usage)
        else:
            usage, nanos = Usage(input=self.input_tokens), 0
            picos += usage.input * rates.dearest_input(call.prompt.caching, call.prompt.audio)
        return Charge(
            outcome,
            min(nanos + to_nanos(picos) + meter.hosted_uses * ask.use_nanos, hold.nanos),
            replace(usage, output=output),
            estimated=True,
            priced=self.priced,
            cut_short=hold.output_limit > 0 and meter.at_limit,
            response_id=meter.response_id[:256],
        )

    def _request_key(self) -> Hashable:
        return self._account, self.call.model, self.call.variant, self.call.account_may_pick

    def _quick_bound(self) -> int:
        call, limits = self.call, self._model.limits
        if call.batched:
            return call.prompt.text_tokens
        bound = call.prompt.bound(limits)
        if call.continues:
            bound += self._history.reply_tokens.get(call.continues) or limits.context_tokens
        return min(bound, limits.context_tokens)

    def _countable(self) -> Slack:
        worth_it = self.call.count_path and self.input_tokens > SMALL_INPUT_TOKENS
        return Slack.COSTLY if worth_it else Slack.NONE

    def _served(self, meter: Meter) -> tuple[str, str, Tariff | None]:
        """What answered, and its tariff if known. An unknown name takes the requested one's."""
        name, model = self.call.model, self._model
        if meter.model != name and 0 < len(meter.model) <= 512 and meter.model.isprintable():
            named = self._prices.model(meter.model, self._seller)
            # A deployment that the operator has priced answers under its model's listed name.
            is_overruled = self._seller and model.source == OWN and named.source != OWN
            if named.tariffs and named.tariffs != model.tariffs and not is_overruled:
                name, model = meter.model, named
        variant = self.call.variant if meter.variant is None else meter.variant[:64]
        return name, variant, model.tariffs.get(variant)

    def _learn(self, meter: Meter, usage: Usage, served_as: tuple[str, str]) -> None:
        call, history = self.call, self._history
        # A provider under load serves the standard tier now and then, which proves nothing.
        if self._served_as is None or served_as != (call.model, call.variant):
            history.served_as.put(self._request_key(), served_as)
        if call.keeps_replies and meter.response_id:
            history.reply_tokens.put(meter.response_id, usage.input_tokens + usage.output_tokens)
        if self._is_comparable and usage.input_tokens:
            history.remember(self._run_id, call, self._compared, usage.input_tokens)
            if self._compared:
                self.bookmark = Bookmark(self._compared.digest, usage.input_tokens)
