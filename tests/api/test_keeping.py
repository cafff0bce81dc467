"""Checkpoints and facts."""

from haltwire.server.api.memory import FACTS_AT_ONCE
from tests.support.control import open_run, run_token
from tests.support.wires import CHAT


async def put(client, **fact):
    return await client.request("PUT", "/v1/memory/facts", json=fact)


async def test_a_checkpoint_comes_back_digit_for_digit_after_a_restart(start):
    haltwire = await start()
    payload = rb'{"id":123456789012345678901234567890,"x":0.10,"y":1e400,"z":null,"s":"\u0000"}'
    await haltwire.call(CHAT, "run")
    for body in (b'{"name":"first"}', b'{"name":"second","payload":%s}' % payload):
        assert (await haltwire.request("POST", "/v1/runs/run/checkpoints", data=body)).status == 201
    usage = await haltwire.usage("run")
    await haltwire.call(CHAT, "run")
    await haltwire.stop()

    saved = await (await start()).get("/v1/checkpoints/run")

    assert payload in saved.body
    assert [saved.json[field] for field in ("name", "stepIndex", "usage")] == ["second", 1, usage]


async def test_a_stopped_run_takes_a_checkpoint_and_its_record_only_a_hash(haltwire):
    run = await open_run(haltwire)
    token = await run_token(haltwire, run)
    assert "no checkpoint yet" in (await token.get(f"/v1/checkpoints/{run}")).message
    await haltwire.cancel(run)

    await token.post(f"/v1/runs/{run}/checkpoints", payload={"draft": "private"})

    assert (await token.get(f"/v1/checkpoints/{run}")).json["payload"] == {"draft": "private"}
    assert b"private" not in (await token.get(f"/v1/runs/{run}/events")).body


async def test_a_fact_is_replaced_and_kept_to_its_namespace(haltwire):
    long = "".join(map(chr, range(0x4E00, 0x4E00 + 1024)))
    for namespace, key, value in (
        ("a", "b", "old"),
        ("a", "b", "new"),
        ("a", "B", "capital"),
        ("a/b", "c", "below"),
        ("", "b", "top"),
        (long[:200], long, "long"),
    ):
        assert (await put(haltwire, namespace=namespace, key=key, value=value)).status == 201

    async def values(namespace):
        facts = (await haltwire.get("/v1/memory/facts", namespace=namespace)).json
        return [fact["value"] for fact in facts]

    assert await values("a") == ["capital", "new"]
    assert [await values(name) for name in ("", long[:200], "%")] == [["top"], ["long"], []]


async def test_facts_keep_their_order_across_the_pieces_of_a_listing(haltwire):
    keys = [str(number) for number in range(2 * FACTS_AT_ONCE + 1)]
    for key in keys:
        await put(haltwire, key=key)

    assert [fact["key"] for fact in (await haltwire.get("/v1/memory/facts")).json] == sorted(keys)


async def test_facts_are_shared_without_the_writers_run_and_not_with_a_stale_token(haltwire):
    ours, other = await haltwire.new_key("ours"), await haltwire.new_key("other")
    run = await open_run(ours)
    token = await run_token(ours, run)
    await put(ours, key="colour", value="red", runId=run)
    await ours.cancel(run)

    (own,), (shared,) = [(await client.get("/v1/memory/facts")).json for client in (ours, other)]

    assert own.pop("runId") == run and own == shared
    assert (await token.get("/v1/memory/facts")).code == "cancelled"
    assert (await put(token, key="colour")).code == "cancelled"
