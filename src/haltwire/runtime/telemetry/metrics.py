"""A survey in Prometheus's text format. The names that start `riskkernel_` are RiskKernel's."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.metrics_core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
    UnknownMetricFamily,
)

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.money import to_dollars
from haltwire.kernel.standing import Status
from haltwire.kernel.verdicts import Effect, Stage
from haltwire.runtime.telemetry import tally
from haltwire.runtime.telemetry.survey import Survey
from haltwire.store.summaries import Sums

Series = Mapping[tuple[str, ...], float]
Family = CounterMetricFamily | GaugeMetricFamily | UnknownMetricFamily


class Metrics:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        for part in (_runs, _spending, _at_present, _decisions):
            yield from part(self._survey)


def _runs(survey: Survey) -> Iterator[Metric]:
    by_status: Counter[tuple[str, ...]] = Counter({(status.value,): 0 for status in Status})
    by_reason: Counter[tuple[str, ...]] = Counter()
    for (status, reason), count in survey.runs.items():
        by_status[status.value,] += count
        if reason:
            by_reason[reason,] += count
    # These are gauges, and promtool takes a name that ends in _total only for a counter or untyped.
    untyped = UnknownMetricFamily
    yield _labelled(untyped, "riskkernel_runs_total", "Runs by status.", ["status"], by_status)
    about = "Halted and cancelled runs by reason."
    yield _labelled(untyped, "riskkernel_runs_halted_total", about, ["reason"], by_reason)


def _spending(survey: Survey) -> Iterator[Metric]:
    total, counter = Sums(), CounterMetricFamily
    for sums in survey.spend.values():
        total = total.plus(sums)
    tokens = total.input_tokens + total.output_tokens
    yield counter("riskkernel_spend_dollars_total", "Dollars charged.", to_dollars(total.nanos))
    yield counter("riskkernel_tokens_total", "Input and output tokens charged.", tokens)
    yield counter("riskkernel_model_calls_total", "Model calls charged.", total.calls)

    def by_model(name: str, what: str, value: Callable[[Sums], float]) -> Metric:
        series: Series = {labels: value(sums) for labels, sums in survey.spend.items()}
        return _labelled(counter, name, f"{what} by model.", ["provider", "model"], series)

    yield by_model("haltwire_spend_dollars_total", "Dollars", lambda sums: to_dollars(sums.nanos))
    yield by_model("haltwire_input_tokens_total", "Input tokens", lambda sums: sums.input_tokens)
    yield by_model("haltwire_output_tokens_total", "Output tokens", lambda sums: sums.output_tokens)
    yield by_model("haltwire_model_calls_total", "Model calls", lambda sums: sums.calls)


def _at_present(survey: Survey) -> Iterator[Metric]:
    gauge = GaugeMetricFamily
    yield gauge("riskkernel_approvals_pending", "Approvals to decide.", survey.pending_approvals)
    yield gauge("haltwire_holds_open", "Model calls in flight.", survey.holds)
    yield gauge("haltwire_held_dollars", "Their worst case.", to_dollars(survey.held_nanos))
    yield gauge("haltwire_global_stop", "1 while every run is stopped.", survey.is_stopped)


def _decisions(survey: Survey) -> Iterator[Metric]:
    counts, counter = survey.counts, CounterMetricFamily
    # A series that starts at 1 would hide its first increase.
    verdicts: dict[tuple[str, ...], float] = {
        (stage.value, effect.name.lower()): 0 for stage in Stage for effect in Effect
    }
    verdicts |= _series(counts, tally.VERDICTS)
    about = "Verdicts on record, by what was judged."
    yield _labelled(counter, "haltwire_verdicts_total", about, ["stage", "verdict"], verdicts)
    about, refusals = "Model calls that were not sent.", _series(counts, tally.REFUSALS)
    yield _labelled(counter, "haltwire_refusals_total", about, ["code"], refusals)
    yield _histogram(counts, tally.OVERHEAD, "Time to price, hold and settle a call.")
    yield _histogram(counts, tally.BUDGET_WAIT, "Time in line, of calls that waited for money.")


def _series(counts: Mapping[str, int], metric: str) -> Series:
    names = ((name.split(" "), count) for name, count in sorted(counts.items()))
    return {tuple(words[1:]): count for words, count in names if words[0] == metric}


def _labelled(
    kind: type[Family], name: str, about: str, labels: Sequence[str], series: Series
) -> Metric:
    family = kind(name, about, labels=labels)
    for values, value in series.items():
        family.add_metric(values, value)
    return family


def _histogram(counts: Counter[str], histogram: tally.Histogram, about: str) -> Metric:
    bounds = [*map(str, histogram.bounds_s), "+Inf"]
    buckets = zip(bounds, accumulate(counts[name] for name in histogram.buckets), strict=True)
    total_s = counts[histogram.sum_us] / MICROS_PER_SECOND
    return HistogramMetricFamily(f"haltwire_{histogram.name}_seconds", about, [*buckets], total_s)
