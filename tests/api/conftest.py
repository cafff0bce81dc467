import pytest

from haltwire.testing import Reply


@pytest.fixture
def cents(provider):
    """Every call costs a cent, and holds little more."""
    provider.script = Reply(input_tokens=0, output_tokens=1000, delay_s=0.01)
