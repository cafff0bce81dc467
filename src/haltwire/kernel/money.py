"""Money is whole nano-dollars, so sums are exact. Unit prices are pico-dollars."""

from decimal import ROUND_CEILING, Decimal

NANOS_PER_DOLLAR = 10**9
PICOS_PER_NANO = 1000


def usd(dollars: str | float | Decimal) -> int:
    """Dollars as nanos, rounded up so that a tiny limit never becomes 0, which means none."""
    return int((Decimal(str(dollars)) * NANOS_PER_DOLLAR).to_integral_value(ROUND_CEILING))


def to_nanos(picos: int) -> int:
    return -(-picos // PICOS_PER_NANO)


def to_dollars(nanos: int) -> float:
    """For JSON, where a whole amount is written without a fraction."""
    return nanos / NANOS_PER_DOLLAR if nanos % NANOS_PER_DOLLAR else nanos // NANOS_PER_DOLLAR


def format_usd(nanos: int) -> str:
    """Two to six decimals, and all nine for an amount that would otherwise read as zero."""
    places = 9 if abs(nanos) < 1000 else 6
    whole, fraction = f"{Decimal(abs(nanos)) / NANOS_PER_DOLLAR:,.{places}f}".split(".")
    return f"{'-' if nanos < 0 else ''}${whole}.{fraction.rstrip('0'):0<2}"


def format_dollars(dollars: float) -> str:
    """For an amount as the API gives it."""
    return format_usd(usd(dollars))
