"""Store what a release writes, in a folder named for it, so that later ones must open it.

    python -m tests.releases.write [SRC]

SRC is the `src` folder of the release, by default this checkout's. The daemon is killed in
mid-call, and its ledger is kept with what it had answered. The private signing key is not kept.
"""

import asyncio
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
from aiohttp.test_utils import RawTestServer

from haltwire.testing import Daemon, ScriptedProvider
from tests.releases import slack_story, story
from tests.releases.dumps import dump, tables
from tests.riskkernel.datafile import DataFile
from tests.support.client import Client, until

HERE = Path(__file__).parent
OWN_SOURCE = HERE.parents[1] / "src"
OPERATOR_TOKEN = "made-up-operator-token"
LISTINGS = ("approvals", "keys", "teams", "policies", "memory/facts", "audit/summary?by=team")


async def write(source):
    async with RawTestServer(story.neighbours) as neighbours, aiohttp.ClientSession() as session:
        settings = {
            "PYTHONPATH": str(source),
            "HALTWIRE_OPERATOR_TOKEN": OPERATOR_TOKEN,
            "HALTWIRE_APPROVAL_WEBHOOK": str(neighbours.make_url("/hook")),
            "HALTWIRE_MCP_UPSTREAM": str(neighbours.make_url("/mcp")),
            "HALTWIRE_OTEL_INGRESS_ENABLED": "true",
        }
        with ScriptedProvider(story.script) as provider, Daemon(provider, settings) as daemon:
            haltwire = Client(session, daemon.url, OPERATOR_TOKEN)
            version = (await haltwire.get("/version")).json["version"]
            data = Path(daemon.environment["HALTWIRE_DATA_DIR"])

            known, in_flight = await story.tell(
                haltwire, provider, tuple(map(int, version.split(".")))
            )
            import_from_riskkernel(daemon, data / "theirs.db")
            await until(lambda: is_at_rest(data / "haltwire.db"))
            parent = known["runs"]["parent"]
            known |= {
                "at": datetime.now(UTC).isoformat(),
                "publicKey": command(daemon, "audit", "key").strip(),
                "answers": await answers(haltwire.operator, parent),
            }
            export = command(daemon, "audit", "export", parent)
            in_flight.cancel()
            daemon.kill()

            (folder := HERE / version).mkdir(exist_ok=True)
            dump(data / "haltwire.db", folder / "ledger.sql")
            dump(data / "signing.key.anchors", folder / "anchors.sql")
            (folder / "export.json").write_text(export)
            (folder / "known.json").write_text(json.dumps(known, indent=1) + "\n")
        if source == OWN_SOURCE:  # The agent runs in this process.
            with TemporaryDirectory() as scratch:
                await slack_story.write(session, Path(scratch), folder)
    print(f"Wrote {folder}")


def command(daemon, *words):
    words = sys.executable, "-m", "haltwire", *words
    home = daemon.environment["HOME"]
    return subprocess.check_output(words, env=daemon.environment, cwd=home, text=True)


def import_from_riskkernel(daemon, path):
    with closing(DataFile(path)) as theirs:
        for table in ("runs", "cost_ledger", "tool_calls"):
            theirs.add(table)
    command(daemon, "import", path, "--key", "ada")


def is_at_rest(ledger):
    """Everything is signed, and the metrics, if the release has them, are saved."""
    with closing(sqlite3.connect(ledger)) as db:
        if "counts" in tables(db) and not db.execute("SELECT * FROM counts").fetchone():
            return False
        return not db.execute("SELECT * FROM runs WHERE unsealed_us > 0").fetchone()


async def answers(operator, parent):
    paths = ["/v1/runs", f"/v1/checkpoints/{parent}", *(f"/v1/{name}" for name in LISTINGS)]
    for run in (await operator.get("/v1/runs")).json:
        paths += [f"/v1/runs/{run['id']}/{part}" for part in ("events", "ledger", "tool-calls")]
    return {path: json.loads((await operator.get(path)).body) for path in paths}


if __name__ == "__main__":
    asyncio.run(write(Path(sys.argv[1]).resolve() if sys.argv[1:] else OWN_SOURCE))
