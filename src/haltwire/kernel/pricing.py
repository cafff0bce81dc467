"""What a call used, and what that costs."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from operator import mul
from typing import Self

from msgspec import Struct
from msgspec.structs import astuple

from haltwire.kernel.money import to_nanos


class Usage(Struct, frozen=True, gc=False, omit_defaults=True):
    """Billable units. No unit is counted in two fields, whatever the provider's convention."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_long: int = 0
    audio_input: int = 0
    output: int = 0
    audio_output: int = 0
    web_searches: int = 0
    file_searches: int = 0

    @property
    def input_tokens(self) -> int:
        cached = self.cache_read + self.cache_write + self.cache_write_long
        return self.input + cached + self.audio_input

    @property
    def output_tokens(self) -> int:
        return self.output + self.audio_output


class Caching(IntEnum):
    """The dearest kind of cache write that a request can cause."""

    NONE = 0
    SHORT = 1
    LONG = 2


class Rates(Struct, frozen=True, gc=False):
    """Pico-dollars for one unit of each field of `Usage`, in the same order."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_long: int = 0
    audio_input: int = 0
    output: int = 0
    audio_output: int = 0
    web_searches: int = 0
    file_searches: int = 0

    def dearest_input(self, caching: Caching, audio: bool) -> int:
        return max(
            self.input,
            self.cache_read,
            self.cache_write if caching else 0,
            self.cache_write_long if caching is Caching.LONG else 0,
            self.audio_input if audio else 0,
        )

    def dearest_output(self, audio: bool) -> int:
        return max(self.output, self.audio_output) if audio else self.output


class Tariff(Struct, frozen=True):
    """A model's rates. Past a long-context threshold the whole request is repriced."""

    base: Rates
    above: tuple[tuple[int, Rates], ...] = ()

    @classmethod
    def stepped(cls, at: Callable[[int], Rates], thresholds: Iterable[int]) -> Self:
        """From the rates at each size of input, which change only just past a threshold."""
        return cls(at(0), tuple((start, at(start + 1)) for start in sorted(set(thresholds))))

    def rates(self, input_tokens: int) -> Rates:
        for threshold, rates in reversed(self.above):
            if input_tokens > threshold:
                return rates
        return self.base

    def cost_nanos(self, usage: Usage) -> int:
        rates = self.rates(usage.input_tokens) if self.above else self.base
        return to_nanos(sum(map(mul, astuple(usage), astuple(rates))))

    def cache_saving_nanos(self, usage: Usage) -> int:
        rates = self.rates(usage.input_tokens)
        return to_nanos(usage.cache_read * (rates.input - rates.cache_read))

    def dearer(self, other: "Tariff") -> "Tariff":
        """The tariff that is never below either of the two."""

        def at(tokens: int) -> Rates:
            return Rates(*map(max, astuple(self.rates(tokens)), astuple(other.rates(tokens))))

        return Tariff.stepped(at, (threshold for threshold, _ in self.above + other.above))
