"""The SDK, pointed at a haltwire that runs in the test's own event loop."""

import pytest

import haltwire as package


@pytest.fixture
async def client(haltwire):
    """An agent's connection. Blocking calls on it belong in `asyncio.to_thread`."""
    async with package.AsyncClient(haltwire.url, "") as client:
        yield client


@pytest.fixture
async def operator(haltwire):
    async with package.AsyncClient(haltwire.url, haltwire.operator_token) as client:
        yield client
