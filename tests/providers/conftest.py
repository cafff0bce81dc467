import pytest

from tests.support.databases import new_ledger


@pytest.fixture
def ledger(request, data_dir):
    """Providers and translation never touch the store, so one database will do."""
    return new_ledger(request, data_dir)
