"""What the Slack agent is put through, to leave a row in every table of its files."""

import signal

from haltwire.slack.transport.installs import Install, Vault
from haltwire.testing import Daemon, ScriptedProvider
from haltwire.testing.slack import Screenplay, Slack
from tests.releases.dumps import dump
from tests.support.client import Client, until
from tests.support.stage import CLONE, FOR_EVER, Stage, mark
from tests.support.workspaces import commit

CLIENT_SECRET = "made-up-client-secret"
INSTALL = Install("T1", "Acme", None, "made-up-bot-token", "U1", "B1")


async def write(session, folder, release):
    """One session waits for a person and another for its model, when haltwire stops answering."""
    Vault(folder, CLIENT_SECRET).put(INSTALL)
    dump(folder / "installs.db", release / "installs.sql")
    (shop := folder / "shop").mkdir()
    commit(shop, {"shop.py": b"total = 1\n"})
    model, settings = Screenplay(), {"HALTWIRE_OPERATOR_TOKEN": "made-up-operator-token"}
    with ScriptedProvider(model) as provider, Daemon(provider, settings) as daemon:
        async with Slack() as slack:
            haltwire = Client(session, daemon.url, settings["HALTWIRE_OPERATOR_TOKEN"])
            stage = Stage(slack, model, haltwire, folder, shop, "pydantic-ai")

            unsent = slack.faults.stall("chat.postMessage", when=lambda a: "echo b" in str(a))
            await stage.approve(await stage.task([CLONE, mark("a"), mark("b")]), "echo a")
            await unsent.reached()

            busy = await stage.task(FOR_EVER, text="Write the notes")
            await slack.until(lambda: len(model.heard) == 2)
            await slack.say("And keep them short.", busy)
            await until(lambda: stage.agent.core.db.execute("SELECT * FROM inbox"))

            daemon.process.send_signal(signal.SIGSTOP)
            try:
                await slack.mention("Is anyone there?")
                await until(lambda: stage.agent.core.db.execute("SELECT * FROM memos"))
                dump(folder / "sessions.db", release / "sessions.sql")
            finally:
                daemon.kill()
                await stage.drop()
