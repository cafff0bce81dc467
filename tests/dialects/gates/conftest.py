import pytest

from haltwire.testing import ScriptedProvider
from tests.support.gating import Stage


@pytest.fixture(scope="module")
def stage():
    with ScriptedProvider() as provider:
        stage = Stage(provider)
        with stage.gpt, stage.claude:
            yield stage
