"""OpenBox's form of key, and requests that its own client signs."""

import re
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest
from openbox_core.identity import AgentIdentity, prepare_signed_request

from haltwire.runtime.expiry import discard_expired
from haltwire.store.tables import NONCES
from tests.openbox.agent import DID, EVALUATE, PUBLIC_KEY, SEED, Agent, new_token
from tests.support.databases import on_both
from tests.support.wires import CHAT

VALIDATE = "/api/v1/auth/validate"
EVENT = {"event_type": "WorkflowStarted", "workflow_id": "flow", "run_id": "run"}


@pytest.fixture
async def sign(haltwire, clock):
    clock.move_to(datetime.now(UTC))
    token = await new_token(haltwire, publicKey=PUBLIC_KEY, did=DID)

    def sign(path=EVALUATE, event=EVENT, did=DID, seed=SEED, off_s=0):
        headers, body = prepare_signed_request(
            *("POST" if event else "GET", path, event),
            api_key=token,
            identity=seed and AgentIdentity.from_private_key(did, b64encode(seed).decode()),
            _timestamp=(datetime.now(UTC) + timedelta(seconds=off_s)).isoformat(),
        )
        return {"headers": headers, "data": body}

    return sign


async def test_the_command_prints_a_key_that_works_and_shows_its_runs(cli, haltwire):
    token = cli("keys", "create", "bot", "--openbox").strip()
    agent = Agent(haltwire, token)
    await agent.model()
    await agent.send("WorkflowCompleted", termination_reason="max_turns")

    assert re.fullmatch("obx_live_[0-9a-f]{64}", token)
    assert (await haltwire.using(token).get(VALIDATE)).status == 200
    assert (await haltwire.using("obx_live_0").get(VALIDATE)).status == 401
    assert "max_turns" in cli("runs", "list", COLUMNS="200")
    receipt = cli("runs", "show", (await agent.run())["id"])
    assert "max_turns" in receipt and "1 call reported no usage" in receipt
    assert '"endReason": "max_turns"' in cli("audit", "compliance", (await agent.run())["id"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--openbox", "--public-key", "c2hvcnQ="], "32 raw bytes"),
        (["--openbox", "--public-key", PUBLIC_KEY, "--did", "me"], "did:aip:UUID"),
        (["--openbox", "--did", DID], "without a public key"),
        (["--public-key", PUBLIC_KEY], "Only an OpenBox key"),
        (["--openbox", "--role", "operator"], "an agent's"),
    ],
)
def test_a_key_that_could_not_work_is_not_made(cli, options, cause):
    assert cause in cli("keys", "create", "bot", *options)


@on_both
async def test_a_signed_request_is_taken_once_by_all_the_daemons(haltwire, start, sign, clock):
    request, other = sign(off_s=-200), await start()

    first = await haltwire.request("POST", EVALUATE, **request)
    await discard_expired(haltwire.governor.store)
    again = await other.request("POST", EVALUATE, **request)

    assert first.json["verdict"] == "allow"
    assert (again.status, again.json["reason_code"]) == (401, "nonce_replayed")
    assert (await haltwire.request("GET", VALIDATE, **sign(VALIDATE, None))).status == 200
    clock.advance(601 + 300)
    await discard_expired(haltwire.governor.store)
    assert await haltwire.governor.store.read(NONCES.select, "") == []


async def test_a_request_that_its_signature_does_not_prove_is_turned_away(haltwire, sign):
    requests = [
        (sign(seed=None), "signature_invalid"),
        (sign(seed=bytes(32)), "signature_invalid"),
        (sign(path="/api/v1/governance/approval"), "signature_invalid"),
        (sign() | {"data": sign(event=EVENT | {"run_id": "other"})["data"]}, "signature_invalid"),
        (sign(did=DID[:-1] + "1"), "did_agent_mismatch"),
        (sign(off_s=-400), "timestamp_outside_window"),
        (sign(off_s=400), "timestamp_outside_window"),
    ]

    for request, cause in requests:
        answer = await haltwire.request("POST", EVALUATE, **request)
        assert (answer.status, answer.json["reason_code"]) == (401, cause)
    assert (await haltwire.operator.get("/v1/runs")).json == []


async def test_a_key_in_this_form_is_never_passed_on_to_a_provider(start, provider):
    haltwire = await start(OPENAI_API_KEY="")
    token = await new_token(haltwire)

    answer = await haltwire.call(CHAT, headers={"Authorization": f"Bearer {token}"})

    assert answer.status == 200 and token not in str(provider.calls[0].headers)


async def test_a_key_that_signs_opens_no_door_that_checks_no_signature(haltwire, sign):
    headers = sign()["headers"]

    assert (await haltwire.call(CHAT, headers=headers)).status == 403
    assert (await haltwire.request("GET", "/v1/runs", headers=headers)).status == 403
