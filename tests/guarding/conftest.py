import pytest

from haltwire.runtime import approvals
from tests.support.gating import staged


@pytest.fixture(autouse=True)
def hang_ups_are_noticed_soon(monkeypatch):
    monkeypatch.setattr(approvals, "LOOK_S", 0.02)


@pytest.fixture(scope="module")
def seen():
    """What the format's official client makes of an answer."""

    def seen(wire, answer):
        assert answer.status == 200, answer.body
        is_stream = answer.headers["Content-Type"].startswith("text/event-stream")
        return stage.seen(wire, answer.body, "events" if is_stream else "plain")

    with staged() as stage:
        yield seen
