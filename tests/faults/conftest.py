import asyncio

import pytest

from tests.faults.load import GatedProvider
from tests.faults.relay import Relay
from tests.support.client import Client


@pytest.fixture
def provider():
    with GatedProvider() as provider:
        yield provider


@pytest.fixture
def launch(spawn, ledger, session):
    """Start a real daemon on the test's ledger, and give a client that has it as `.daemon`."""

    async def launch(**settings):
        daemon = await asyncio.to_thread(spawn, **(ledger | settings))
        client = Client(session, daemon.url)
        client.daemon = daemon
        return client

    return launch


@pytest.fixture
def relay(postgres, ledger):
    """A way to the test's database that can be broken. Its address is `.url`."""
    with Relay(postgres.port) as relay:
        relay.url = postgres.url(ledger["HALTWIRE_DATABASE_URL"].rpartition("/")[2], relay.port)
        yield relay
