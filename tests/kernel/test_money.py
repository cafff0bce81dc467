import pytest

from haltwire.kernel.money import format_usd, usd


@pytest.mark.parametrize(
    ("dollars", "shown"),
    [("0", "$0.00"), ("1234.5", "$1,234.50"), ("-0.0123", "-$0.0123"), ("1e-9", "$0.000000001")],
)
def test_an_amount_shows_its_cents_and_any_smaller_part(dollars, shown):
    assert format_usd(usd(dollars)) == shown
