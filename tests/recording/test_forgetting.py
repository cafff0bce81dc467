"""What the ledger holds of a recording, and what is left once it is deleted."""

from haltwire.testing import Reply
from tests.support.books import connect
from tests.support.control import open_run, run_token
from tests.support.databases import on_sqlite
from tests.support.recording import play, resume, stored
from tests.support.wires import CHAT


def forget(client, run):
    return client.request("DELETE", f"/v1/runs/{run}/recordings")


async def test_a_run_forgets_its_own_recordings_and_those_below_it(haltwire, run):
    parent = await open_run(haltwire)
    child = await open_run(haltwire, parentId=parent, record=True)
    grandchild = await open_run(haltwire, parentId=child)
    for each in (run, child, grandchild):
        await play(haltwire, each, "a")

    assert child in (await forget(haltwire, grandchild)).message
    assert (await forget(await run_token(haltwire, parent), parent)).status == 403
    assert (await forget(haltwire, parent)).json == {"replies": 2, "scrubbed": True}

    assert (await resume(haltwire, child))["recording"]["sizeBytes"] == 0
    assert await play(haltwire, child, "a") == [4]
    assert await stored(haltwire, run) == 1


@on_sqlite
async def test_no_file_holds_a_request_or_a_forgotten_reply(
    haltwire, provider, run, ledger, data_dir
):
    def files():
        return b"".join(path.read_bytes() for path in data_dir.glob("haltwire.db*"))

    for words in (1, 5000, *[20] * 30):
        provider.script = Reply("confidential " * words)
        await haltwire.call(CHAT, run, prompt="private", limit=6000)
    with connect(ledger) as db:
        rows = db.execute("SELECT sealed FROM recorded_replies")
    scraps = [sealed[at : at + 24].encode() for (sealed,) in rows for at in (0, len(sealed) - 30)]
    before = files()

    await forget(haltwire, run)

    after = files()
    assert b"confidential" not in before and b"private" not in before
    assert sum(scrap in before for scrap in scraps) > 60
    assert not any(scrap in after for scrap in scraps)


@on_sqlite
async def test_a_damaged_recording_goes_live(haltwire, run, ledger):
    await play(haltwire, run, "a")
    with connect(ledger) as db:
        db.execute("UPDATE recorded_replies SET sealed = 'AAAA' || sealed")
    await resume(haltwire, run)

    assert await play(haltwire, run, "a") == [2]
