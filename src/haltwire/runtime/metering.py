"""Check and price usage that an agent reports after the fact."""

from msgspec import Struct
from msgspec.structs import astuple

from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Charge, Outcome
from haltwire.kernel.metering import ChargeReported
from haltwire.kernel.periods import day_id, utc_day
from haltwire.kernel.pricing import Tariff, Usage
from haltwire.runtime.access import Visitor
from haltwire.runtime.governor import Governor
from haltwire.runtime.prices.file import Entry
from haltwire.runtime.providers.directory import Destination
from haltwire.runtime.telemetry.traces import OTLP

MAX_COUNT = 10**8
MAX_NAME_LENGTH = 512
UNKNOWN = "unknown"
STAND_IN = Entry(input_per_m=15, output_per_m=75).tariff()
"""For a model with no price. A call that is over cannot be refused, and must not count as free."""


class Report(Struct, frozen=True, kw_only=True):
    source: str
    """The door that heard of the call, as the ledger is to show it."""
    id: str
    """Unique in its run and source. A second report under it changes nothing."""
    usage: Usage
    model: str = ""
    requested_model: str = ""
    """Its price is used if `model` has none."""
    provider: str = ""
    """If it is not one of haltwire's providers, the model's name decides whose prices apply."""
    response_id: str = ""
    """The provider's, by which a call that was also proxied or otherwise reported is known."""
    estimated: bool = False
    same_as: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()
    """Further marks, as `ChargeReported` takes them."""


def charge_of(governor: Governor, visitor: Visitor, run_id: str, report: Report) -> ChargeReported:
    """`run_id` is one that `Governor.run_meant` gave. A run that does not exist is opened."""
    _check(report)
    provider, model, tariff = _priced(governor, report)
    rates, usage = tariff or STAND_IN, report.usage
    charge = Charge(
        Outcome.OK,
        rates.cost_nanos(usage),
        usage,
        estimated=report.estimated or tariff is None,
        priced=tariff is not None,
        saved_nanos=rates.cache_saving_nanos(usage),
        response_id=report.response_id[:256],
        source=report.source,
    )
    return ChargeReported(
        id=report.id,
        caller=visitor.caller,
        registry=visitor.registry,
        run_id=run_id,
        period_id=day_id(utc_day(governor.store.clock()), visitor.caller.key),
        provider=provider,
        model=model,
        charge=charge,
        same_as=report.same_as,
        covers=report.covers,
        expects_span=governor.expects_reports and report.source != OTLP,
    )


def _check(report: Report) -> None:
    if not all(0 <= count <= MAX_COUNT for count in astuple(report.usage)):
        raise Refused("bad_request", f"A token count is a whole number from 0 to {MAX_COUNT:,}.")
    for field in ("id", "model", "requested_model", "provider", "response_id"):
        text = getattr(report, field)
        if len(text) > MAX_NAME_LENGTH or not text.isprintable():
            problem = f"is printable text of at most {MAX_NAME_LENGTH} characters"
            raise Refused("bad_request", f"A call's {field.replace('_', ' ')} {problem}.")


def _priced(governor: Governor, report: Report) -> tuple[str, str, Tariff | None]:
    directory, prices = governor.providers.directory, governor.prices
    names = [name for name in (report.model, report.requested_model) if name] or [UNKNOWN]
    home: Destination | None
    for name in names:
        if report.provider in directory.providers:
            home = directory.at(report.provider, name.removeprefix(f"{report.provider}/"))
        else:
            home = directory.home_of(name, prices)
        model = prices.model(home.model, home.seller) if home else prices.model(name, None)
        if tariff := model.tariffs.get(""):
            return report.provider or (home.provider.name if home else UNKNOWN), names[0], tariff
    return report.provider or UNKNOWN, names[0], None
