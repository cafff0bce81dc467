"""Commands that add to something take place once, though their commit goes unanswered."""

from tests.support.databases import on_postgres

EVENT = b"INSERT INTO events"


@on_postgres
async def test_a_step_an_extension_and_a_new_key_each_take_place_once(start, relay):
    haltwire = await start(HALTWIRE_DATABASE_URL=relay.url)
    run = await haltwire.new_run(loops=5)

    async def unanswered(path, **body):
        relay.lose_answer_to(EVENT)
        return (await haltwire.operator.post(path, **body)).json

    step = await unanswered(f"/v1/runs/{run}/steps")
    extended = await unanswered(f"/v1/runs/{run}/extend", loops=2)
    key = await unanswered("/v1/keys", name="ci")

    assert relay.lost_answers == 3
    assert (step["stepIndex"], extended["usage"]["loops"], extended["budget"]["loops"]) == (1, 1, 7)
    assert (await haltwire.using(key["token"]).get("/v1/runs")).status == 200
    await haltwire.stop()
