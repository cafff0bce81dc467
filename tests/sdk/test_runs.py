"""Opening, leaving and nesting runs."""

import asyncio
import json
import subprocess
import sys

import anthropic
import openai
import pytest

import haltwire as package
from haltwire import ApiError, AsyncClient, Client, Halted, HaltwireError, Unreachable, current_run
from haltwire.testing import RawReply, Reply
from tests.support.databases import on_sqlite
from tests.support.guarding import govern, rule

HELLO = [{"role": "user", "content": "Hello"}]


async def chat(run, **fields):
    async with openai.AsyncOpenAI(**run.openai_options(), max_retries=0) as model:
        reply = await model.chat.completions.create(model="test-chat", messages=HELLO, **fields)
        return [chunk async for chunk in reply] if fields.get("stream") else reply


def test_importing_the_package_loads_nothing_else():
    program = "import sys, haltwire; print(sorted(m for m in sys.modules if 'haltwire' in m))"

    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['haltwire']\n"
    with pytest.raises(AttributeError, match="no attribute 'runn'"):
        package.runn  # noqa: B018


@on_sqlite
async def test_a_run_has_five_dollars_unless_told_otherwise_and_finishes_with_its_block(
    client, operator, provider
):
    async with client.run("release", loops=9, metadata={"team": "web"}) as run:
        assert current_run() is run
        await chat(run)

    shown = await operator.status(run.id)
    assert (shown.name, shown.status, shown.metadata) == ("release", "completed", {"team": "web"})
    assert (shown.budget.dollars, shown.budget.loops, shown.budget.seconds) == (5, 9, 0)
    assert shown.usage.dollars == float(provider.bill) > 0
    assert current_run() is None


@on_sqlite
async def test_an_exception_leaves_as_it_is_and_only_its_type_is_recorded(client, operator):
    with pytest.raises(KeyError):
        async with client.run(id="job"):
            raise KeyError("a secret")

    events = json.dumps(await operator.request("GET", "/v1/runs/job/events"))
    assert (await operator.status("job")).status == "failed"
    assert "KeyError" in events and "a secret" not in events


@on_sqlite
@pytest.mark.parametrize("id", ["a/b c", "{braces}", "50%", "naïve?x=1#y"])
async def test_any_printable_id_works_for_the_api_and_the_proxy(client, operator, id):
    async with client.run(id=id) as run:
        await chat(run)
        await run.checkpoint("half", {"n": 1})
        assert await run.last_checkpoint() == ("half", {"n": 1}, 1)

    assert [each.id for each in await operator.runs()] == [id]


async def test_a_run_opened_again_keeps_its_limits_and_what_it_has_used(client):
    async with client.run(id="job", loops=2) as run:
        assert await run.last_checkpoint() is None
        await run.step()

    with pytest.raises(Halted, match="as many calls as its budget allows"):
        async with client.run(id="job", loops=100, dollars=1) as run:
            assert await run.step() == 2
            await run.step()


async def test_a_run_opened_again_takes_the_lower_limits_that_are_named(client, operator):
    async with client.run(id="job", dollars=50, tokens=9000) as run:
        await run.step()

    with pytest.raises(Halted, match="as many calls as its budget allows"):
        async with client.run(id="job", loops=1, tokens=800) as run:
            await run.step()

    budget = (await operator.status("job")).budget
    assert (budget.dollars, budget.tokens, budget.loops) == (50, 800, 1)


@on_sqlite
async def test_opening_a_run_again_does_not_undo_an_extension(client, operator, caplog):
    await client.open_run(id="job", dollars=2, loops=9)
    await operator.extend("job", dollars=3)

    async with client.run(id="job", dollars=2, loops=4) as run:
        budget = (await run.status()).budget

    assert (budget.dollars, budget.loops) == (5, 4)
    assert "keeps the `dollars` that an operator extended it to" in caplog.text


@on_sqlite
async def test_an_id_that_is_anothers_or_under_other_terms_is_refused(haltwire):
    ours, theirs = [(await haltwire.new_key(n)).headers["X-Haltwire-Key"] for n in ("a", "b")]
    await govern(haltwire, name="strict")

    async with (
        AsyncClient(haltwire.url, ours) as client,
        AsyncClient(haltwire.url, theirs) as other,
    ):
        parent = await client.open_run(id="parent")
        await client.open_run(id="job")
        for opening, words in [
            (other.open_run(id="job"), "not this key's"),
            (client.open_run(id="job", policy="strict"), "its policy is not 'strict'"),
            (client.open_run(id="job", parent=parent), "its parent is not 'parent'"),
            (client.open_run(id=".."), "cannot stand in a URL"),
            (client.open_run(id="day:a"), "haltwire's own"),
        ]:
            with pytest.raises(ApiError, match=words):
                await opening


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"dollar": 1}, "no option 'dollar'"),
        ({"dollars": 0}, "`dollars` is 0"),
        ({"dollars": float("nan")}, "`dollars` is nan"),
        ({"loops": "3"}, "`loops` is '3'"),
        ({"on_unreachable": "ignore"}, '"refuse" or "allow"'),
    ],
)
def test_terms_that_would_be_no_limit_are_refused(terms, words):
    with pytest.raises((TypeError, ValueError), match=words):
        package.run(**terms)


@on_sqlite
@pytest.mark.parametrize("stream", [False, True])
async def test_a_halt_that_a_providers_client_met_first_leaves_the_block_as_ours(client, stream):
    with pytest.raises(Halted) as by_openai:
        async with client.run(loops=1) as run:
            await run.step()
            await chat(run, stream=stream)

    with pytest.raises(Halted) as by_anthropic:
        async with client.run(dollars=0.000001) as run:
            async with anthropic.AsyncAnthropic(**run.anthropic_options()) as model:
                request = {"model": "test-msg", "max_tokens": 999, "stream": stream}
                await model.messages.create(**request, messages=HELLO)

    assert by_openai.value.reason == "loop_budget_exceeded"
    assert isinstance(by_openai.value.__cause__, openai.APIStatusError)
    assert by_anthropic.value.reason == "dollar_budget_exceeded"


@on_sqlite
async def test_a_cancel_in_the_middle_of_a_proxied_stream_leaves_as_a_halt(
    client, operator, provider
):
    provider.script = Reply(output_tokens=5000, gap_s=0.02)

    with pytest.raises(Halted) as halt:
        async with (
            client.run() as run,
            anthropic.AsyncAnthropic(**run.anthropic_options()) as model,
        ):
            request = {"model": "test-msg", "max_tokens": 5000, "messages": HELLO}
            async for _ in await model.messages.create(**request, stream=True):
                await operator.cancel(run.id)

    assert halt.value.reason == "cancelled"


@on_sqlite
async def test_a_halt_of_which_only_the_text_is_left_gets_its_type_back(client):
    with pytest.raises(Halted) as halt:
        async with client.run(loops=1) as run:
            await run.step()
            try:
                await run.step()
            except Halted as error:
                raise RuntimeError(f"The team failed: {error}") from None

    assert halt.value.reason == "loop_budget_exceeded"


@on_sqlite
async def test_a_providers_own_refusal_and_a_bug_are_not_taken_for_a_halt(client, provider):
    provider.script = RawReply(b'{"error": {"code": "cancelled", "message": "No credit"}}', 402)

    with pytest.raises(openai.APIStatusError):
        async with client.run() as run:
            await chat(run)
    with pytest.raises(ZeroDivisionError):
        async with client.run() as run:
            await run.cancel()
            raise ZeroDivisionError


@on_sqlite
async def test_a_prompt_that_the_proxy_blocks_leaves_as_blocked(client, haltwire):
    await govern(haltwire, rule("block", stage="prompt", reason="Not today."))

    with pytest.raises(package.Blocked, match="Not today"):
        async with client.run() as run:
            await chat(run)


@on_sqlite
async def test_a_run_inside_another_is_its_child_and_cannot_outspend_or_outlive_it(
    client, operator
):
    async with client.run(dollars=50, loops=2) as parent:
        async with package.run("inner", loops=100) as inner:
            await inner.step()
        async with parent.child("named") as child:
            assert current_run() is child
            await child.step()
            with pytest.raises(Halted):
                await child.step()
        assert current_run() is parent

    shown = await operator.status(inner.id)
    assert (shown.parent_id, shown.budget.dollars) == (parent.id, 0)
    assert (await operator.status(parent.id)).usage.loops == 2


@on_sqlite
async def test_runs_at_once_never_mix(client, operator):
    both = asyncio.Barrier(2)

    @client.run(loops=10)
    async def work(steps):
        for _ in range(steps):
            await current_run().step()
        await both.wait()
        return current_run().id

    ids = await asyncio.gather(work(2), work(3))

    shown = [await operator.status(id) for id in ids]
    assert [(run.name, run.usage.loops) for run in shown] == [("work", 2), ("work", 3)]


@on_sqlite
async def test_a_halt_stays_latched_with_no_daemon_to_say_so(client, haltwire, operator):
    async with client.run(loops=1, on_unreachable="allow") as run:
        await run.step()
        with pytest.raises(Halted):
            await run.step()
        await haltwire.stop()

        with pytest.raises(Halted):
            await run.approve("read", side_effect="read")
    assert run.halted.reason == "loop_budget_exceeded"


@on_sqlite
async def test_an_operator_extends_a_halted_run_and_it_goes_on_when_opened_again(client, operator):
    run = await client.open_run(id="job", loops=1)
    await run.step()
    with pytest.raises(Halted):
        await run.step()
    with pytest.raises(ApiError, match="may not do that") as refusal:
        await client.extend("job", loops=1)

    await operator.extend("job", loops=1)

    assert refusal.value.status == 403
    assert await (await client.open_run(id="job")).step() == 2


@on_sqlite
async def test_an_operator_stops_everything_and_reads_the_books(client, operator, provider):
    await chat(run := await client.open_run("job"))

    await operator.stop("Drill")
    with pytest.raises(Halted) as halt:
        await run.step()
    await operator.unstop()

    bill = float(provider.bill)
    assert halt.value.reason == "global_stop"
    assert [row.dollars for row in await operator.ledger(run.id)] == [bill]
    assert (await operator.receipt(run.id)).answered_calls == 1
    assert (await operator.summary("name")).total.dollars == bill


@on_sqlite
async def test_memory_is_read_and_facts_outlive_their_run(start, tmp_path):
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev" / "style.md").write_text("# Style\nUse tabs.")
    daemon = await start(HALTWIRE_MEMORY_DIR=str(tmp_path))

    def program():
        with Client(daemon.url, "") as client:
            with client.run() as run:
                run.remember("db", "postgres", namespace="dev")
            with client.run() as run:
                (entry,) = run.search_memory("tabs", namespace="dev")
                return run.facts(namespace="dev"), run.read_memory(entry.name, namespace="dev")

    assert await asyncio.to_thread(program) == ({"db": "postgres"}, "# Style\nUse tabs.")


def test_with_no_daemon_at_the_address_the_block_never_runs(closed_port, monkeypatch):
    monkeypatch.setenv("HALTWIRE_URL", f"http://127.0.0.1:{closed_port}/v1/")

    with pytest.raises(Unreachable, match=f"at http://127.0.0.1:{closed_port} "), package.run():
        pytest.fail("The block ran.")


def test_a_program_that_chose_so_goes_on_without_a_daemon_and_says_so(
    closed_port, monkeypatch, caplog
):
    monkeypatch.setenv("HALTWIRE_URL", f"http://127.0.0.1:{closed_port}")

    with package.run(on_unreachable="allow") as run, run.child() as child:
        child.step()
        assert package.tool(lambda: "done")() == "done"
        with pytest.raises(Unreachable):
            run.once("pay", pytest.fail)
        with pytest.raises(Unreachable):
            run.openai_options()

    assert "The tool '<lambda>' goes ahead ungoverned" in caplog.text


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("HALTWIRE_URL", "localhost:7070", "must be an address such as"),
        ("HALTWIRE_KEY", "hw_“quoted”", "Copy it again"),
        ("HALTWIRE_DAILY_DOLLARS", "lots", "HALTWIRE_DAILY_DOLLARS"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, data_dir, name, value, words):
    monkeypatch.setenv("HALTWIRE_DATA_DIR", str(data_dir))
    monkeypatch.setenv(name, value)

    with pytest.raises(HaltwireError, match=words), package.run():
        pytest.fail("The block ran.")


@on_sqlite
async def test_another_server_at_the_address_and_a_wrong_key_are_named(haltwire, provider):
    async with AsyncClient(provider.url) as astray, AsyncClient(haltwire.url, "hw_no") as stranger:
        with pytest.raises(Unreachable, match="with status 404, is another's"):
            await astray.runs()
        with pytest.raises(ApiError, match="HALTWIRE_KEY"):
            await stranger.runs()


def test_with_nothing_set_up_the_server_starts_in_the_process(monkeypatch, data_dir, provider):
    (data_dir / "prices.json").write_text(json.dumps(provider.prices))
    monkeypatch.delenv("HALTWIRE_URL", raising=False)
    monkeypatch.setenv("HALTWIRE_DATA_DIR", str(data_dir))
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")

    @package.run
    def greet():
        with openai.OpenAI(**current_run().openai_options()) as model:
            model.chat.completions.create(model="test-chat", messages=HELLO)
        return current_run()

    run = greet()

    with Client() as operator:
        (shown,) = operator.runs()
    assert (shown.name, shown.usage.dollars) == ("greet", float(provider.bill))
    assert provider.calls[0].headers["Authorization"] == "Bearer made-up-key"
    with pytest.raises(HaltwireError, match="inside its block"):
        run.step()


@on_sqlite
async def test_a_daemon_with_no_provider_key_is_sent_the_programs_own(start, provider, monkeypatch):
    daemon = await start(OPENAI_API_KEY="")
    monkeypatch.setenv("OPENAI_API_KEY", "the-programs-key")

    async with AsyncClient(daemon.url, "") as client, client.run() as run:
        await chat(run)

    assert provider.calls[0].headers["Authorization"] == "Bearer the-programs-key"
