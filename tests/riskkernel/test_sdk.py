"""RiskKernel's published SDK, unchanged, against a daemon that has only RiskKernel's settings."""

import json
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

import openai
import pytest
import riskkernel
from riskkernel import APIError, ApprovalDenied, BudgetExceeded

from haltwire.testing import Daemon, Reply, ScriptedProvider

TOKEN = "the-one-shared-secret"
POLICIES = """\
schemaVersion: 1
policies:
  - name: careful
    budget:
      dollars: 1.00
      loops: 20
    toolAllowlist: ["read_*", deploy]
    approvalPolicy:
      requireFor:
        - tool: deploy
        - sideEffect: "*write*"
"""


class Swapped:
    """A folder that RiskKernel used to be started in, with haltwire started there instead."""

    def __init__(self, provider, token):
        self.provider, self.token = provider, token
        self.daemon = daemon = Daemon(provider)
        self.home = home = Path(daemon.environment["HOME"])
        kept = {name: daemon.environment[name] for name in ("HOME", "PYTHONUSERBASE")}
        daemon.environment = kept | {"RISKKERNEL_PORT": "0"}
        (home / "riskkernel.yaml").write_text(POLICIES)
        (home / "memory/dev").mkdir(parents=True)
        (home / "memory/dev/style.md").write_text("# House style\nSpaces, never tabs.\n")
        (home / ".env").write_text(
            "# Provider keys\nexport OPENAI_API_KEY='made-up'\nANTHROPIC_API_KEY=\n\n"
            f'RISKKERNEL_OPENAI_BASE_URL="{provider.url}"\nRISKKERNEL_API_TOKEN={token}\n'
            "RISKKERNEL_DATA_DIR=./data\nRISKKERNEL_DEFAULT_LOOPS=7\n"
            "RISKKERNEL_POLICY_FILE=riskkernel.yaml\nRISKKERNEL_PRICING_FILE=prices.json\n"
        )

    def runtime(self, token=None):
        return riskkernel.Runtime(
            base_url=self.daemon.url,
            token=token or self.token,
            approval_poll_interval=0.01,
            approval_timeout=30,
        )

    def crash_and_restart(self):
        self.daemon.kill()
        self.daemon.environment["RISKKERNEL_PORT"] = self.daemon.url.rpartition(":")[2]
        self.daemon.start()

    def post(self, path, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        request = urllib.request.Request(self.daemon.url + path, json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)

    def ask_model(self, run, **options):
        config = run.proxy_config()
        with openai.OpenAI(
            base_url=config["base_url"],
            default_headers=config["headers"],
            api_key=self.token or "unused",
        ) as client:
            messages = [{"role": "user", "content": "hi"}]
            reply = client.chat.completions.create(model="test-chat", messages=messages, **options)
            return list(reply) if options.get("stream") else reply

    def decide(self, run, approve, reason=""):
        operator = self.runtime((self.home / "data/operator.token").read_text().strip()).client
        give_up = time.monotonic() + 30
        while not (pending := run.status().get("pendingApproval")):
            assert time.monotonic() < give_up
            time.sleep(0.01)
        operator.resolve_approval(run.id, pending["id"], approve, reason)
        return pending


@pytest.fixture(scope="module", params=["", TOKEN], ids=["open", "with-token"])
def started(request):
    with ScriptedProvider() as provider:
        swapped = Swapped(provider, request.param)
        with swapped.daemon:
            yield swapped


@pytest.fixture
def swapped(started, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    started.provider.script = Reply(input_tokens=10, output_tokens=300)
    return started


@pytest.fixture
def runtime(swapped):
    return swapped.runtime()


def halt_of(action):
    with pytest.raises(BudgetExceeded) as halt:
        action()
    return halt.value.reason


def test_steps_stop_at_the_default_budget_from_the_env_file(runtime):
    with runtime.governed_run(name="loop", metadata={"team": "a"}) as run:
        assert run.data["budget"] == {"tokens": 0, "dollars": 0, "loops": 7, "seconds": 0}
        assert [run.step() for _ in range(7)] == [1, 2, 3, 4, 5, 6, 7]
        assert run.status()["status"] == "running"

        assert halt_of(run.step) == run.status()["haltReason"] == "loop_budget_exceeded"


def test_time_runs_out(runtime):
    with runtime.governed_run(budget=runtime.budget(seconds=1)) as run:
        time.sleep(1.05)

        assert halt_of(run.step) == "time_budget_exceeded"


@pytest.mark.parametrize(
    ("unit", "limit", "reason"),
    [("dollars", 0.02, "dollar_budget_exceeded"), ("tokens", 2000, "token_budget_exceeded")],
)
def test_model_calls_halt_a_run_within_its_budget(swapped, runtime, unit, limit, reason):
    with runtime.governed_run(budget={unit: limit}) as run:
        with pytest.raises(openai.APIStatusError) as refusal:
            for number in range(20):
                swapped.ask_model(run, stream=number % 2 == 1)

        assert refusal.value.status_code == 402
        assert refusal.value.response.json()["message"] == f"run halted: {reason}"
        assert halt_of(run.step) == reason
        assert 0.75 * limit <= run.status()["usage"][unit] <= limit


def test_a_run_resumes_from_its_checkpoint_after_kill_9(swapped, runtime):
    with runtime.governed_run(budget=runtime.budget(loops=4)) as run:
        assert run.latest_checkpoint() is None
        run.step()
        run.checkpoint("first", {"cursor": 1})
        assert swapped.ask_model(run).usage.completion_tokens == 300
        run.step()

    swapped.crash_and_restart()

    assert "resumed runs from store count=" in swapped.daemon.log
    with runtime.resume_run(run.id) as resumed:
        saved = resumed.latest_checkpoint()
        assert (saved["payload"], saved["stepIndex"]) == ({"cursor": 1}, 1)
        assert resumed.data["usage"]["dollars"] == 0.00302
        assert resumed.step() == 4
        assert halt_of(resumed.step) == "loop_budget_exceeded"
    with pytest.raises(APIError) as unknown, runtime.resume_run("unknown"):
        pass
    assert unknown.value.status == 404


def test_an_error_cancels_the_run(swapped, runtime):
    with pytest.raises(KeyError), runtime.governed_run() as run:
        raise KeyError

    assert run.cancel("again")["status"] == halt_of(run.step) == "cancelled"
    with pytest.raises(openai.APIStatusError, match="cancelled"):
        swapped.ask_model(run)


def test_a_decorated_tool_runs_only_when_the_operator_says_so(swapped, runtime):
    written = []

    @riskkernel.governed_tool
    def write_file(path):
        written.append(path)

    @riskkernel.governed_run(runtime=runtime)
    def agent(run):
        with ThreadPoolExecutor() as pool:
            allowed = pool.submit(copy_context().run, write_file, "a.txt")
            asked = swapped.decide(run, approve=True)
            allowed.result()
            refused = pool.submit(copy_context().run, write_file, "a.txt")
            swapped.decide(run, approve=False, reason="once is enough")
            with pytest.raises(ApprovalDenied, match="once is enough"):
                refused.result()
        return asked

    assert agent()["arguments"] == {"args": ["a.txt"], "kwargs": {}}
    assert written == ["a.txt"]


def test_a_pending_approval_outlives_kill_9_and_its_asker_cannot_decide_it(swapped, runtime):
    with runtime.governed_run() as run:
        with pytest.raises(riskkernel.ApprovalTimeout):
            run.approve("deploy", "write", {"version": 2}, timeout=0)
        id = run.status()["pendingApproval"]["id"]

        swapped.crash_and_restart()

        with pytest.raises(APIError) as refusal:
            runtime.client.resolve_approval(run.id, id, approve=True)
        assert refusal.value.status == 403
        assert (
            runtime.client.request_approval(run.id, "deploy", "write", {"version": 2})["id"] == id
        )
        swapped.decide(run, approve=True, reason="go")
        answer = runtime.client.get_approval(id)
    assert [answer[name] for name in ("status", "reason", "decidedBy")] == [
        "approved",
        "go",
        "operator",
    ]


def test_a_bundle_from_the_yaml_file_binds_the_sdks_gate(swapped, runtime):
    created = swapped.post("/v1/runs", policyRef="careful")

    with runtime.resume_run(created["id"]) as run:
        gate = riskkernel.ApprovalGate()
        assert gate.decide("read_file") == riskkernel.Decision(approved=True, required=False)
        blocked = gate.decide("shell")
        assert (blocked.approved, blocked.by) == (False, "policy")
        assert runtime.client.request_approval(run.id, "deploy")["status"] == "pending"
    assert created["budget"] == {"tokens": 0, "dollars": 1, "loops": 20, "seconds": 0}


def test_memory_and_facts(runtime):
    client = runtime.client
    client.put_fact("dev", "db", "sqlite")
    client.put_fact("dev", "db", "postgres", run_id="any")

    assert [entry["title"] for entry in client.list_memory("dev", "TABS")] == ["House style"]
    assert client.list_memory("dev", "absent") == []
    assert client.read_memory("style", "dev")["content"] == "# House style\nSpaces, never tabs.\n"
    assert [(f["value"], f["runId"]) for f in client.list_facts("dev")] == [("postgres", "any")]


def test_a_wrong_token_is_refused_only_if_one_is_set(swapped):
    try:
        outcome = swapped.runtime("wrong").client.create_run()["status"]
    except APIError as error:
        outcome = error.code

    assert outcome == ("unauthorized" if swapped.token else "running")
