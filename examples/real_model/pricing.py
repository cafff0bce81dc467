"""What a call should cost, worked out without any of haltwire's code."""

from dataclasses import dataclass
from decimal import Decimal

# Dollars per million tokens. The model is free, so it is given a hosted model's kind of price.
INPUT_RATE = Decimal("3")
OUTPUT_RATE = Decimal("15")
CACHE_READ_RATE = Decimal("0.3")


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int
    """All input, cache reads included."""
    cache_read_tokens: int
    completion_tokens: int

    @property
    def dollars(self) -> Decimal:
        uncached_tokens = self.prompt_tokens - self.cache_read_tokens
        return (
            uncached_tokens * INPUT_RATE
            + self.cache_read_tokens * CACHE_READ_RATE
            + self.completion_tokens * OUTPUT_RATE
        ) / 1_000_000
