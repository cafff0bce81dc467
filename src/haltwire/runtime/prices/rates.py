"""From prices as providers print them to `Rates`, with the default for each one left out."""

from decimal import Decimal
from math import ceil

from haltwire.kernel.pricing import Rates

PICOS_PER_DOLLAR = 10**12
MILLION = 10**6
THOUSAND = 10**3


def rates_from(
    input: Decimal,
    output: Decimal,
    *,
    cache_read: Decimal | None = None,
    cache_write: Decimal | None = None,
    cache_write_long: Decimal | None = None,
    audio_input: Decimal | None = None,
    audio_output: Decimal | None = None,
    web_search: Decimal | None = None,
    file_search: Decimal | None = None,
) -> Rates:
    """Tokens are in dollars per million, searches in dollars per thousand."""

    def picos(dollars: Decimal | None, default: Decimal, per: int = MILLION) -> int:
        return ceil((default if dollars is None else dollars) * PICOS_PER_DOLLAR / per)

    return Rates(
        input=picos(input, input),
        cache_read=picos(cache_read, input),
        cache_write=picos(cache_write, input * Decimal("1.25")),
        cache_write_long=picos(cache_write_long, input * 2),
        audio_input=picos(audio_input, input),
        output=picos(output, output),
        audio_output=picos(audio_output, output),
        web_searches=picos(web_search, Decimal(10), THOUSAND),
        file_searches=picos(file_search, Decimal("2.5"), THOUSAND),
    )


def dollars_per(count: int, picos: int) -> float:
    return picos * count / PICOS_PER_DOLLAR
