import pytest


@pytest.fixture
def ledger(data_dir):
    """Providers and translation never touch the store, so one database will do."""
    return {"HALTWIRE_DATA_DIR": str(data_dir)}
