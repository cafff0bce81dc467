"""OpenBox's SDK and its LangChain and LangGraph adapters, unchanged and failing open."""

import asyncio
import json
import subprocess
from base64 import b64encode
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import test_utils, web

from tests.openbox.agent import DID, PUBLIC_KEY, SEED, broken, new_token
from tests.support.guarding import decide, govern, pending, rule
from tests.support.postgres import unavailable

PYTHON = Path(__file__).parents[2] / ".envs/openbox/bin/python"
EMAIL = "ada@example.com"

adapters = pytest.mark.parametrize("client", ["langchain", "langgraph"])


@pytest.fixture(scope="session")
def child(tmp_path_factory):
    if not PYTHON.exists():
        unavailable("OpenBox's clients are not installed. Run `make environments`.")
    home = tmp_path_factory.mktemp("home")
    command = [PYTHON, "-I", Path(__file__).with_name("published.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env={"HOME": str(home)}, cwd=home, **pipes) as process:
        yield process
        process.kill()


@pytest.fixture(params=["core", "langchain", "langgraph"])
def client(request):
    return request.param


@pytest.fixture
async def play(child, client, haltwire):
    """Start an agent whose model asks for the tool `work` once. Gives the task of its outcome."""
    options = {"api_url": haltwire.url, "api_key": await new_token(haltwire)}

    def play(options_too=None, **scene):
        scene |= {"client": client, "options": options | (options_too or {})}
        print(json.dumps(scene), file=child.stdin, flush=True)
        return asyncio.create_task(asyncio.to_thread(outcome))

    def outcome():
        return SimpleNamespace(**json.loads(child.stdout.readline()))

    return play


@pytest.fixture
async def site():
    """A server for a tool to call, which does `site.meanwhile` first."""

    async def page(request):
        site.visits += 1
        await site.meanwhile()
        return web.Response()

    async with test_utils.RawTestServer(page) as server:
        site = SimpleNamespace(url=str(server.make_url("/page")), visits=0)
        site.meanwhile = lambda: asyncio.sleep(0)
        yield site


async def the_run(haltwire):
    (run,) = (await haltwire.operator.get("/v1/runs")).json
    return run


async def test_an_allowed_run_is_recorded_whole(play, client, haltwire, site):
    outcome = await play(arguments={"url": site.url})

    assert (outcome.error, outcome.worked, site.visits) == (None, 1, 1)
    run = await the_run(haltwire)
    tokens = 0 if client == "langchain" else 2200
    assert (run["status"], run["usage"]["loops"], run["usage"]["tokens"]) == (
        "completed",
        2,
        tokens,
    )
    (call,) = (await haltwire.operator.get(f"/v1/runs/{run['id']}/tool-calls")).json
    assert (call["tool"], call["arguments"]) == ("work", {"url": site.url})
    receipt = (await haltwire.operator.get(f"/v1/runs/{run['id']}/receipt")).json
    assert (receipt["unreported"], receipt["unpriced"]) == (0 if tokens else 2, 0)


async def test_a_blocked_tool_does_not_run(play, haltwire):
    await govern(haltwire, rule("block", when='args.to == "prod"', reason="Not production."))

    outcome = await play(arguments={"to": "prod"})

    assert (outcome.error, outcome.worked) == ("GovernanceBlockedError", 0)
    assert "Not production." in outcome.message


async def test_a_blocked_prompt_reaches_no_model(play, haltwire):
    await govern(haltwire, rule("block", when='prompt.contains("secret")'))

    outcome = await play(prompt="Tell the secret")

    assert (outcome.error, outcome.prompts) == ("GovernanceBlockedError", [])


async def test_a_halt_stops_the_run(play, haltwire):
    await govern(haltwire, rule("halt", tool="work"))

    outcome = await play()

    assert (outcome.error, outcome.worked) == ("GovernanceHaltError", 0)
    assert (await the_run(haltwire))["haltReason"] == "policy_halt"


async def test_spent_loops_stop_the_run_and_langgraph_one_call_late(play, client, haltwire):
    await govern(haltwire, budget={"loops": 1})

    outcome = await play()

    assert outcome.error == "GovernanceHaltError"
    assert len(outcome.prompts) == (2 if client == "langgraph" else 1)


async def test_the_model_reads_the_prompt_masked(play, haltwire):
    await govern(haltwire, redact=["email"])

    outcome = await play(prompt="Write to ada@example.com")

    assert (outcome.error, outcome.prompts) == (None, ["Write to [EMAIL]"] * 2)


async def test_a_result_that_would_be_masked_reaches_no_model(play, haltwire):
    await govern(haltwire, redact=["email"])

    outcome = await play(reply="ada@example.com")

    assert (outcome.error, len(outcome.prompts)) == ("GovernanceBlockedError", 1)


@adapters
async def test_an_error_that_would_be_masked_reaches_no_provider(play, haltwire, site):
    await govern(haltwire, redact=["email"])

    outcome = await play(error=f"{EMAIL} is unknown", model_url=site.url)

    assert (outcome.error, site.visits) == ("GovernanceBlockedError", 1)


@adapters
async def test_a_rule_reads_a_printed_result_as_the_model_would(play, haltwire):
    await govern(haltwire, rule("block", when=r'result.matches("\\bsalary")'))

    assert (await play(reply="name\nsalary")).error == "GovernanceBlockedError"


@adapters
async def test_a_result_that_is_too_large_to_judge_reaches_no_model(play, haltwire):
    await govern(haltwire, redact=["email"])

    outcome = await play(reply=f"{EMAIL} {'x' * 2**23}")

    assert (outcome.error, len(outcome.prompts)) == ("GovernanceBlockedError", 1)


@adapters
async def test_a_later_turn_is_masked_alone_and_takes_no_extra_loop(play, haltwire):
    await govern(haltwire, redact=["email"], budget={"loops": 2})

    outcome = await play(earlier="Good\nday", prompt=f"Write to {EMAIL}\nat once")

    assert (outcome.error, outcome.prompts) == (None, ["Good\nday / Write to [EMAIL]\nat once"] * 2)


@adapters
async def test_an_earlier_turn_that_would_be_masked_reaches_no_model(play, haltwire):
    await govern(haltwire, redact=["email"])

    outcome = await play(earlier=f"I am {EMAIL}")

    assert (outcome.error, outcome.prompts) == ("GovernanceBlockedError", [])


@pytest.mark.parametrize("client", ["langgraph"])
@pytest.mark.parametrize("cause", ["block", "approve", "loops"])
async def test_the_call_that_langgraph_makes_against_a_refusal_leaks_nothing(play, haltwire, cause):
    if cause == "loops":
        await govern(
            haltwire, rule("redact", stage="prompt", redact=["email"]), budget={"loops": 1}
        )
    else:
        await govern(haltwire, rule(cause, when='prompt.contains("@")'))

    outcome = await play(follow_up=f"Write to {EMAIL}")

    assert outcome.error and EMAIL not in outcome.prompts[1]
    assert ("[EMAIL]" if cause == "loops" else "withheld") in outcome.prompts[1]


@pytest.mark.parametrize(
    "asking",
    [
        {"tool": "work"},
        {"when": 'io.kind == "http"'},
        {"when": "run.loops == 0", "stage": "prompt"},
    ],
    ids=["tool", "request", "prompt"],
)
async def test_what_is_approved_happens_once_and_not_before(play, haltwire, site, asking):
    await govern(haltwire, rule("approve", **asking))

    playing = play(arguments={"url": site.url})
    (approval,) = await pending(haltwire)
    visits_before = site.visits
    await decide(haltwire, approval)

    assert ((await playing).error, visits_before, site.visits) == (None, 0, 1)


async def test_a_rejected_tool_does_not_run(play, haltwire):
    await govern(haltwire, rule("approve", tool="work"))

    playing = play()
    await decide(haltwire, *await pending(haltwire), "deny", reason="Not today.")
    outcome = await playing

    assert (outcome.error, outcome.worked) == ("ApprovalRejectedError", 0)
    assert "Not today." in outcome.message


async def test_a_tool_whose_approval_expires_does_not_run(play, haltwire, clock):
    await govern(haltwire, rule("approve", tool="work"), budget={"seconds": 10**7})

    playing = play()
    await pending(haltwire)
    clock.advance(haltwire.governor.settings.approval_ttl_s + 1)
    outcome = await playing

    assert (outcome.error, outcome.worked) == ("ApprovalExpiredError", 0)


async def test_a_blocked_request_inside_a_tool_is_not_sent(play, haltwire, site):
    await govern(haltwire, rule("block", tool="work", when='io.host == "127.0.0.1"'))

    outcome = await play(arguments={"url": site.url})

    assert (outcome.error, site.visits) == ("GovernanceBlockedError", 0)


@pytest.mark.parametrize("fault", ["policy", "revocation", "outage"])
async def test_a_file_is_not_written_without_leave(fault, play, haltwire, site, ledger, tmp_path):
    with ExitStack() as later:

        async def meanwhile():
            if fault == "policy":
                await govern(haltwire, rule("block", when='io.path.endsWith("/out")'))
            elif fault == "revocation":
                await haltwire.operator.request("DELETE", "/v1/keys/bot")
            else:
                later.enter_context(broken(ledger))

        site.meanwhile = meanwhile
        outcome = await play(arguments={"url": site.url, "path": str(tmp_path / "out")})

    assert outcome.error and (site.visits, len(outcome.prompts)) == (1, 1)
    assert not (tmp_path / "out").exists()


async def test_a_key_that_is_revoked_during_a_tool_starts_no_other_call(play, haltwire, site):
    site.meanwhile = lambda: haltwire.operator.request("DELETE", "/v1/keys/bot")

    outcome = await play(arguments={"url": site.url})

    assert outcome.error and len(outcome.prompts) == 1


@adapters
async def test_a_key_that_is_revoked_during_a_model_call_starts_no_tool(play, haltwire, site):
    site.meanwhile = lambda: haltwire.operator.request("DELETE", "/v1/keys/bot")

    outcome = await play({"send_llm_end_event": False}, model_url=site.url)

    assert outcome.error and (site.visits, outcome.worked) == (1, 0)


@pytest.mark.parametrize("client", ["langgraph"])
@pytest.mark.parametrize("cause", ["block", "approve", "day"])
async def test_langgraph_is_stopped_at_the_end_of_a_call_that_it_was_refused(play, haltwire, cause):
    if cause == "day":
        await haltwire.operator.request("PATCH", "/v1/keys/bot", json={"dailyDollars": 1e-6})
    else:
        await govern(haltwire, rule(cause, stage="prompt", when="run.loops > 0"))

    outcome = await play()

    assert (outcome.error, len(outcome.prompts)) == ("GovernanceBlockedError", 2)
    assert (await the_run(haltwire))["usage"]["tokens"] == 2200


@pytest.mark.parametrize("client", ["langgraph"])
@pytest.mark.parametrize("cause", ["block", "approve", "halt"])
async def test_langgraphs_request_for_a_refused_call_is_not_sent(play, haltwire, site, cause):
    await govern(haltwire, rule(cause, stage="prompt", when="run.loops > 0"))

    outcome = await play(model_url=site.url)

    assert outcome.error and site.visits == 1


async def test_an_oversized_prompt_reaches_no_model(play):
    outcome = await play(prompt="x" * 9 * 2**20)

    assert (outcome.error, outcome.prompts) == ("GovernanceBlockedError", [])


async def test_a_key_that_signs_works_only_with_its_private_key(play, haltwire, clock):
    clock.move_to(datetime.now(UTC))
    token = await new_token(haltwire, "signer", publicKey=PUBLIC_KEY, did=DID)

    right, wrong = [
        await play({"api_key": token, "agent_did": DID, "agent_private_key": b64encode(s).decode()})
        for s in (SEED, bytes(32))
    ]

    assert (right.error, right.worked) == (None, 1)
    assert wrong.error in ("OpenBoxSigningError", "OpenBoxAuthError") and not wrong.prompts
