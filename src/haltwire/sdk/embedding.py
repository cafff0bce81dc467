"""The server inside the program's own process: the SDK's only import of it."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime.environment import Environment
from haltwire.sdk.errors import HaltwireError
from haltwire.server.embedded import embedded, settings_for_agent


@asynccontextmanager
async def own_server(variables: Mapping[str, str]) -> AsyncIterator[tuple[str, str]]:
    """Its address, and an operator's token that is good there alone."""
    try:
        async with embedded(settings_for_agent(Environment(variables))) as server:
            yield server.url, server.operator_token
    except (Refused, SetupError) as error:
        raise HaltwireError(str(error)) from None
