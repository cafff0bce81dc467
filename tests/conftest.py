"""Every test that takes `ledger`, or a fixture built on it, runs on both databases.

The mark `once_on_postgres` thins out the cases of a parametrized one.
"""

import gc
import json
import os
import shutil
import signal
import socket
from contextlib import AsyncExitStack, ExitStack
from datetime import UTC, datetime

import aiohttp
import pytest

from haltwire.cli import main
from haltwire.runtime.database import wall_clock
from haltwire.runtime.environment import Environment
from haltwire.runtime.prices.catalog import CATALOG_FILE, load_catalog
from haltwire.runtime.settings import load_settings
from haltwire.runtime.tokens import operator_token
from haltwire.server.app import serving
from haltwire.server.listeners import listen, url_of
from haltwire.testing import Daemon, Reply, ScriptedProvider
from tests.support import measuring
from tests.support.books import audit, connect
from tests.support.client import Client
from tests.support.databases import new_ledger
from tests.support.postgres import PostgresServer
from tests.support.providers import pointed_at


def pytest_sessionstart(session):
    gc.set_threshold(50_000)
    if hasattr(session.config, "workerinput"):  # A worker collects every test.
        measuring.import_heavy_packages()


def pytest_collection_modifyitems(items):
    seen = set()

    def is_repeat(item):
        case = item.callspec.params if hasattr(item, "callspec") else {}
        if case.get("ledger") != "postgres" or not item.get_closest_marker("once_on_postgres"):
            return False
        rule = item.path, item.originalname, case.get("stream")
        was_seen = rule in seen
        seen.add(rule)
        return was_seen

    items[:] = [item for item in items if not is_repeat(item)]


def pytest_collection_finish():
    gc.freeze()  # Or each full collection walks all that was imported, for a second or more.


class Clock:
    """Runs at the real pace, from noon or from wherever a test moves it."""

    def __init__(self):
        self.move_to(datetime.now(UTC).replace(hour=12))

    def __call__(self):
        return wall_clock() + self._offset_us

    def move_to(self, moment):
        self._offset_us = int(moment.timestamp() * 1e6) - wall_clock()

    def advance(self, seconds):
        self._offset_us += int(seconds * 1e6)


@pytest.fixture(autouse=True)
def no_policy_of_the_developers(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture(autouse=True)
def no_aws_account_of_the_developers(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture(autouse=True, scope="session")
def children_heed_signals():
    """A signal that is ignored, as under nohup or in a background job, is so in every child."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def unmeasured(monkeypatch):
    """No coverage, here or in children, for a heavy test of code that lighter ones cover."""
    for name in measuring.variables():
        monkeypatch.delenv(name)
    with measuring.paused():
        yield


@pytest.fixture(autouse=True)
def coverage_from_sqlite(request):
    """Outside the store, a test takes the same path on either database."""
    case = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    if case.get("ledger") == "postgres" and request.path.parent.name != "store":
        request.getfixturevalue("unmeasured")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def catalog_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    load_catalog(folder)
    return folder / CATALOG_FILE


@pytest.fixture
def data_dir(tmp_path, catalog_file):
    (tmp_path / "data").mkdir()
    shutil.copy(catalog_file, tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def ledger(request, data_dir):
    """The environment variables that name a new, empty ledger."""
    return new_ledger(request, data_dir)


@pytest.fixture
def closed_port():
    """A loopback port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture
async def session():
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector) as session:
        yield session


@pytest.fixture
async def start(ledger, provider, data_dir, clock, session):
    """Start haltwire inside the test's process. Afterwards, the books must balance."""
    async with AsyncExitStack() as servers:

        async def start(prices=None, **settings):
            provider.prices = {**provider.prices, **(prices or {})}
            (data_dir / "prices.json").write_text(json.dumps(provider.prices))
            environment = {
                **pointed_at(provider),
                "HALTWIRE_BEDROCK_BASE_URL": provider.url,
                **ledger,
                **settings,
            }
            (listener,) = listen("127.0.0.1", 0)
            servers.enter_context(listener)
            settings = load_settings(Environment(environment))
            server = await servers.enter_async_context(AsyncExitStack())
            governor = await server.enter_async_context(serving(settings, listener, clock))
            client = Client(session, url_of(listener), operator_token(settings))
            client.governor = governor
            client.stop = server.aclose
            return client

        yield start
    with connect(ledger) as db:
        audit(db)


@pytest.fixture
async def haltwire(start):
    return await start()


@pytest.fixture
def spawn(provider, tmp_path_factory, catalog_file):
    """Start a real daemon process with these settings, such as those of `ledger`."""

    def spawn(**settings):
        if "HALTWIRE_DATA_DIR" not in settings:  # Making a catalog costs more than the start.
            shutil.copy(catalog_file, folder := tmp_path_factory.mktemp("data"))
            settings["HALTWIRE_DATA_DIR"] = str(folder)
        return daemons.enter_context(Daemon(provider, settings))

    # Its coverage is not measured: that triples each start, and `start` covers the same code.
    with ExitStack() as daemons:
        yield spawn


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path, data_dir, clock):
    """Run a command in an emptied environment; give its output, or its error if it failed.

    The last command's two streams are also in `cli.stdout` and `cli.stderr`.
    """
    monkeypatch.chdir(tmp_path)
    clock.move_to(datetime.now(UTC))  # Commands go by the real time, so a daemon must too.

    def cli(*arguments, **environment):
        settings = {"HOME": str(tmp_path), "HALTWIRE_DATA_DIR": str(data_dir), **environment}
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(os, "environ", settings)
            main(list(arguments))
        output = capsys.readouterr()
        cli.stdout, cli.stderr = output
        return output.out if ended.value.code == 0 else f"{ended.value.code}{output.err}"

    return cli


@pytest.fixture
def cents(provider):
    """Every call costs a cent, and holds little more."""
    provider.script = Reply(input_tokens=0, output_tokens=1000, delay_s=0.01)
