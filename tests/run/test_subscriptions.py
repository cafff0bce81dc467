"""A login's dollars are notional: they count toward its run, and toward no key or team."""

import pytest

from haltwire.runtime.provider_settings import HOMES
from haltwire.testing import Reply
from tests.support.wires import MESSAGES

LOGIN = {"Authorization": "Bearer sk-ant-oat01-made-up"}
TIGHT = {"HALTWIRE_DAILY_DOLLARS": "0.001"}


@pytest.fixture
def at_home(monkeypatch, provider):
    monkeypatch.setitem(HOMES, "anthropic", provider.url)


@pytest.mark.usefixtures("at_home")
async def test_a_login_is_capped_by_its_run_and_not_by_the_day(start, provider, ledger, shell):
    provider.script = Reply(output_tokens=1000)
    haltwire = await start(**TIGHT, ANTHROPIC_API_KEY="")
    run = await haltwire.new_run(dollars=0.05)

    statuses = [(await haltwire.call(MESSAGES, run, headers=LOGIN)).status for _ in range(5)]

    assert statuses[0] == 200 and statuses[-1] == 402
    assert provider.calls[0].headers["Authorization"] == LOGIN["Authorization"]
    assert {row["subscription"] for row in await haltwire.ledger(run)} == {True}
    receipt = (await haltwire.get(f"/v1/runs/{run}/receipt")).json
    assert receipt["subscriptionDollars"] == receipt["run"]["usage"]["dollars"] == provider.bill
    await haltwire.stop()
    assert shell("runs", "correct", run, 1, "--dollars", 0.01, **ledger).returncode == 0
    assert shell("audit", "verify", **ledger).returncode == 0


@pytest.mark.usefixtures("at_home")
@pytest.mark.parametrize(
    ("daemons_key", "headers"),
    [
        ("made-up-anthropic-key", LOGIN),
        ("", LOGIN | {"X-Api-Key": "made-up-own-key"}),
        ("", {"Authorization": "Bearer sk-ant-api03-made-up"}),
    ],
)
async def test_a_call_that_a_key_could_pay_for_meets_the_ceiling(start, daemons_key, headers):
    haltwire = await start(**TIGHT, ANTHROPIC_API_KEY=daemons_key)

    answer = await haltwire.call(MESSAGES, await haltwire.new_run(), headers=headers)

    assert answer.code == "daily_budget_exceeded"


async def test_so_does_one_to_a_server_that_might_ignore_the_login(start):
    haltwire = await start(**TIGHT, ANTHROPIC_API_KEY="")

    answer = await haltwire.call(MESSAGES, await haltwire.new_run(), headers=LOGIN)

    assert answer.code == "daily_budget_exceeded"
