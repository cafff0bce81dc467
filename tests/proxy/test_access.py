"""Who may call, and which credential goes where."""

import stat

import pytest

from haltwire.kernel.errors import SetupError
from tests.support.wires import CHAT, MESSAGES

NO_PROVIDER_KEYS = {"OPENAI_API_KEY": "", "ANTHROPIC_API_KEY": ""}


async def test_the_daemons_key_replaces_the_callers(haltwire, provider):
    for wire in (CHAT, MESSAGES):
        await haltwire.call(wire, "run", headers={"Authorization": "Bearer placeholder"})

    to_openai, to_anthropic = (dict(call.headers) for call in provider.calls)
    assert to_openai["Authorization"] == "Bearer made-up-openai-key"
    assert to_anthropic["X-Api-Key"] == "made-up-anthropic-key"
    assert "placeholder" not in f"{to_openai}{to_anthropic}"
    assert "X-Haltwire-Run-Id" not in to_openai


async def test_without_one_the_callers_own_key_is_passed_on(start, provider):
    haltwire = await start(HALTWIRE_API_TOKEN="agent-secret", **NO_PROVIDER_KEYS)

    await haltwire.call(MESSAGES, headers={"X-Haltwire-Key": "agent-secret", "x-api-key": "own"})

    assert provider.calls[0].headers["x-api-key"] == "own"
    assert "agent-secret" not in str(provider.calls[0].headers)


async def test_a_haltwire_credential_is_never_passed_on(start, provider, data_dir):
    haltwire = await start(HALTWIRE_API_TOKEN="agent-secret", **NO_PROVIDER_KEYS)
    token_file = data_dir / "operator.token"
    assert stat.S_IMODE(token_file.stat().st_mode) == 0o600

    for token in ("agent-secret", token_file.read_text().strip()):
        for headers in ({"Authorization": f"bearer {token}"}, {"x-api-key": token}):
            assert (await haltwire.call(CHAT, headers=headers)).status == 200
            assert token not in str(provider.calls[-1].headers)


async def test_once_a_key_exists_only_the_probes_are_open(start, provider):
    haltwire = await start(RISKKERNEL_API_TOKEN="agent-secret")

    refused = [
        await haltwire.call(CHAT),
        await haltwire.call(CHAT, headers={"Authorization": "Bearer agent-secre"}),
        await haltwire.request("POST", "/v1/runs", json={}),
        await haltwire.request("GET", "/v1/models"),
    ]
    probes = [await haltwire.request("GET", path) for path in ("/healthz", "/readyz", "/version")]

    assert [(answer.status, answer.code) for answer in refused] == [(401, "unauthorized")] * 4
    assert [answer.status for answer in probes] == [200] * 3
    assert not provider.calls and not provider.free_requests


async def test_a_wrong_key_is_told_from_none_and_from_a_placeholder(start):
    haltwire = await start(HALTWIRE_API_TOKEN="agent-secret")

    for headers, problem in (
        ({"X-Haltwire-Key": "bad"}, "That key is not valid here"),
        ({"X-Haltwire-Key": ""}, "needs a key"),
        ({"Authorization": "Bearer placeholder"}, "needs a key"),
    ):
        assert problem in (await haltwire.call(CHAT, headers=headers)).json["message"]


async def test_web_pages_and_forwarded_callers_are_not_local(haltwire, provider):
    for headers, status in (
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "evil.example", "Origin": "http://evil.example"}, 403),
        ({"Host": "localhost.evil.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"X-Forwarded-For": "203.0.113.9"}, 401),
        ({"Host": "localhost:7070"}, 200),
        ({"Host": "[::1]:7070"}, 200),
        ({"Origin": haltwire.url}, 200),
    ):
        assert (headers, (await haltwire.call(CHAT, headers=headers)).status) == (headers, status)
    assert len(provider.calls) == 3


async def test_unsafe_set_ups_do_not_start(start):
    with pytest.raises(SetupError, match="set HALTWIRE_API_TOKEN"):
        await start(HALTWIRE_HOST="0.0.0.0")
    with pytest.raises(SetupError, match="every agent would be the operator"):
        await start(HALTWIRE_API_TOKEN="same", HALTWIRE_OPERATOR_TOKEN="same")
