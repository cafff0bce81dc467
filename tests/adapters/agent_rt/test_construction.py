"""The factories, their settings, and what an instance owns."""

import asyncio
import json
import sys
import threading
from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path

import pytest
from openbox_core.config import OpenBoxConfig
from openbox_core.errors import OpenBoxConfigError
from openbox_core.runtime import OpenBoxRuntime

import haltwire as package
from haltwire.adapters.agent_rt import OpenBoxAgentRTGovernance, OpenBoxAgentRTOptions
from tests.adapters.agent_rt.agents import AGENT, asking, loop_of
from tests.adapters.agent_rt.rig import on_haltwire, on_openbox
from tests.openbox.agent import DID, PUBLIC_KEY, SEED, new_token
from tests.support.client import until
from tests.support.guarding import rule

ROOT = Path(__file__).parents[3]
PRIVATE_KEY = b64encode(SEED).decode()
OTHER_DID = DID[:-1] + "1"
VARIABLES = {
    "API_URL": ("api_url", "api_url", [f"http://localhost:{port}" for port in (1, 2, 3)]),
    "API_KEY": ("api_key", "api_key", ["obx_test_a", "obx_test_b", "obx_test_c"]),
    "AGENT_NAME": ("agent_name", "agent_name", ["a", "b", "c"]),
    "AGENT_DID": ("agent_did", "agent_did", [DID, OTHER_DID, DID]),
    "AGENT_PRIVATE_KEY": (
        "agent_private_key",
        "agent_private_key",
        [b64encode(bytes([n]) * 32).decode() for n in range(3)],
    ),
    "TIMEOUT_SECONDS": ("governance_timeout", "timeout_seconds", [1, 2, 3]),
    "ON_API_ERROR": ("on_api_error", "on_api_error", ["fail_open", "fail_closed", "fail_open"]),
}


def threads():
    return {thread for thread in threading.enumerate() if thread.name == "haltwire"}


async def test_g43_the_factory_takes_known_keywords_alone(rig):
    before = threads()

    with pytest.raises(TypeError, match="dolars"):
        await rig.governance(dolars=1, validate=True)
    with pytest.raises(TypeError, match="positional"):
        await rig.create(rig.url)

    assert not rig.relay.requests and threads() <= before


async def test_g44_the_key_is_checked_unless_that_is_turned_off(rig):
    before, bad = threads(), {"api_url": rig.url, "api_key": rig.key[:-4] + "0000"}

    with pytest.raises(rig.errors.bad_key):
        await rig.create(**bad)
    await until(lambda: threads() <= before)
    await until(lambda: all(request.transport is None for request in rig.relay.requests))
    await rig.governance(**bad)

    assert len(rig.relay.requests) == rig.is_openbox


async def test_g45_instances_keep_to_their_own_address_and_key(rig, closed_port):
    ours = await rig.governed()
    other = await rig.governed(api_key=await new_token(rig.haltwire, "other"))
    lost = await rig.governed(api_url=f"http://127.0.0.1:{closed_port}")

    with pytest.raises(rig.errors.outage):
        await lost.run(AGENT, asking())
    await other.run(AGENT, asking())
    await other.governance.aclose()
    await ours.run(AGENT, asking())

    assert [len(await rig.get("/v1/runs", key=key)) for key in ("bot", "other")] == [1, 1]


@on_openbox
async def test_g46_an_injected_runtime_is_used_as_it_is(rig):
    runtime = OpenBoxRuntime(OpenBoxConfig(rig.url, rig.key, agent_name="Injected"))
    options = OpenBoxAgentRTOptions(api_key="obx_test_unused")

    async with OpenBoxAgentRTGovernance(options, runtime=runtime) as governance:
        await governance.govern_loop(loop_of()).run(AGENT, asking())

    assert governance.runtime is runtime and (await rig.record())["name"] == "Injected"


@on_openbox
async def test_g47_g49_one_signed_client_evaluates_and_polls_until_it_is_closed(rig, clock):
    clock.move_to(datetime.now(UTC))
    key = await new_token(rig.haltwire, "signed", publicKey=PUBLIC_KEY, did=DID)
    identity = {"api_key": key, "agent_did": DID, "agent_private_key": PRIVATE_KEY}
    await rig.rules(rule("approve", tool="work"))

    await asyncio.gather(rig.play(options=identity | {"validate": True}), rig.decide())

    requests = rig.relay.requests
    assert {r.path.rpartition("/")[2] for r in requests} == {"validate", "evaluate", "approval"}
    assert {r.headers["X-OpenBox-Agent-DID"] for r in requests} == {DID}
    engine = f"openbox-agentrt-python-v{package.__version__}"
    assert {r.headers["X-OpenBox-SDK-Version"] for r in requests} == {engine}
    assert requests[-1].transport is not None
    await rig.close()
    await until(lambda: all(request.transport is None for request in requests))


async def test_g47_a_closed_governance_opens_no_run(rig):
    governed = await rig.governed()
    await governed.governance.aclose()

    with pytest.raises(package.HaltwireError, match="closed"):
        await governed.run(AGENT, asking())


@pytest.mark.parametrize("suffix", VARIABLES)
def test_g48_h16_an_argument_outranks_its_own_variable_and_that_the_general(monkeypatch, suffix):
    option, setting, (general, own, given) = VARIABLES[suffix]
    for other, (_, _, values) in VARIABLES.items():
        monkeypatch.setenv(f"OPENBOX_{other}", str(values[0]))

    def resolved(**options):
        return getattr(OpenBoxAgentRTOptions(**options).config(), setting)

    assert resolved() == general
    monkeypatch.setenv(f"OPENBOX_AGENTRT_{suffix}", str(own))
    assert (resolved(), resolved(**{option: given})) == (own, given)


def test_h16_there_is_no_default_address_and_an_outage_refuses():
    with pytest.raises(OpenBoxConfigError, match="api_url"):
        OpenBoxAgentRTOptions(api_key="obx_test_a").config()

    options = OpenBoxAgentRTOptions(api_url="http://localhost:1", api_key="obx_test_a")
    assert (options.config().on_api_error, options.config().timeout_seconds) == ("fail_closed", 30)
    assert options.approval_max_wait_seconds == 3600 and "obx_test_a" not in repr(options)


@on_haltwire
async def test_g48_haltwires_address_and_key_come_from_its_variables(rig, monkeypatch):
    monkeypatch.setenv("HALTWIRE_URL", rig.url)
    monkeypatch.setenv("HALTWIRE_KEY", rig.key)

    await rig.play(options={"api_url": None, "api_key": None, "agent_name": "Helper"})

    assert ((run := await rig.record())["name"], run["budget"]["dollars"]) == ("Helper", 5)


@on_openbox
async def test_g31_h6_h18_io_is_judged_as_its_tools_when_one_owner_asks(rig, tmp_path):
    rules = (rule(then, when=f'io.path.endsWith("{then}")') for then in ("block", "halt"))
    await rig.rules(*rules)
    paths = [str(tmp_path / name) for name in ("allow", "block", "halt")]
    variables = {"HOME": str(tmp_path), "OPENBOX_API_URL": rig.url, "OPENBOX_API_KEY": rig.key}

    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.adapters.agent_rt.hooked", *paths),
        env=variables,
        cwd=ROOT,
        stdout=asyncio.subprocess.PIPE,
    )
    seen = json.loads((await child.communicate())[0])

    assert [Path(path).exists() for path in paths] == [True, False, False]
    assert [seen[path] for path in paths] == [
        ["completed", 2],
        ["completed", 2],
        ["GovernanceHaltError", 1],
    ]
    assert not seen["patched by default"] and not seen["patched afterwards"]
    assert "instrumented already" in seen["second owner"]
    starts = rig.relay.named("start work")
    hooked = {event["activity_id"] for event in starts if event.get("hook_trigger")}
    assert hooked == {event["activity_id"] for event in starts if not event.get("hook_trigger")}
    assert len(rig.relay.named("start llm_call")) == 5  # After the halt, it asked nobody.
