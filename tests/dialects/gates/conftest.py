import pytest

from tests.support.gating import staged


@pytest.fixture(scope="module")
def stage():
    with staged() as stage:
        yield stage
