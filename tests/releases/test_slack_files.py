"""What each release's Slack agent stored is read whole by this one's."""

import json
from pathlib import Path

import msgspec
import pytest

from haltwire.slack.governance.audit import Memo
from haltwire.slack.inbound.arrivals import AnyArrival
from haltwire.slack.state.database import open_database
from haltwire.slack.state.records import Account, Request, Said, Session
from haltwire.slack.transcript import Entry
from haltwire.slack.transport.installs import Vault
from haltwire.slack.web.outbox import Letter
from tests.releases.dumps import as_before, restore
from tests.releases.slack_story import CLIENT_SECRET, INSTALL

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/sessions.sql"))
BODIES = {
    "arrivals": AnyArrival,
    "inbox": Said,
    "memos": Memo,
    "outbox": Letter,
    "requests": Request,
    "sessions": Session,
    "transcripts": Entry,
}
SINCE_0_4 = {"days": Account}

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_every_stored_value_is_read_with_nothing_lost(release, tmp_path):
    restore(release / "sessions.sql", tmp_path / "sessions.db")

    with open_database(tmp_path) as db:
        for table, kind in (BODIES if release.name == "0.3.0" else BODIES | SINCE_0_4).items():
            query = f"SELECT body FROM {table}"
            before = [json.loads(body) for (body,) in db.execute(query)]
            now = json.loads(msgspec.json.encode(db.load(kind, query)))
            assert before and as_before(now, before) == before


def test_a_workspaces_token_still_opens(release, tmp_path):
    restore(release / "installs.sql", tmp_path / "installs.db")

    assert Vault(tmp_path, CLIENT_SECRET).read() == {INSTALL.id: INSTALL}
