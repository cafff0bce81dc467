"""The back end on haltwire's own client. Each scope is a run, with a cap that holds."""

from collections.abc import Collection, Mapping
from typing import Literal

from haltwire.adapters.agent_rt.governance import Governance
from haltwire.adapters.agent_rt.native_runs import NativeRun
from haltwire.sdk import desk
from haltwire.sdk.connection import Connection
from haltwire.sdk.current import current_run, session_of
from haltwire.sdk.session import Session
from haltwire.sdk.terms import Terms, check


class HaltwireGovernance(Governance):
    """Made by `create_governance`."""

    def __init__(
        self,
        api_url: str | None,
        api_key: str | None,
        name: str,
        terms: Terms,
        skipped_tools: Collection[str],
        side_effects: Mapping[str, str],
    ) -> None:
        super().__init__(skipped_tools, side_effects)
        check(terms)
        self._name = name
        self._terms = terms
        self._names_a_server = api_url is not None or api_key is not None
        self._connection = Connection(api_url, api_key)

    async def validate(self) -> None:
        """Raise unless the server answers and takes the key."""
        if self._names_a_server or not current_run():
            await self._connection.portal.start(desk.runs(self._connection, limit=1))

    def _new_run(self) -> NativeRun:
        connection, parent = self._connection, session_of() if current_run() else None
        if parent and not self._names_a_server:
            connection = parent.connection
        elif parent and parent.connection.url != connection.url:
            parent = None
        return NativeRun(self, Session(connection, self._name, self._terms, parent))

    async def _disconnect(self) -> None:
        await self._connection.close_and_await()


async def create_governance(
    *,
    api_url: str | None = None,
    api_key: str | None = None,
    agent_name: str | None = None,
    validate: bool = True,
    dollars: float | None = None,
    tokens: int | None = None,
    loops: int | None = None,
    seconds: int | None = None,
    policy: str = "",
    metadata: Mapping[str, str] = {},
    session_id: str | None = None,
    on_api_error: Literal["fail_closed", "fail_open"] = "fail_closed",
    approval_max_wait_seconds: float | None = 3600.0,
    skip_tool_types: Collection[str] = (),
    side_effects: Mapping[str, str] = {},
) -> HaltwireGovernance:
    """Governance by haltwire. The limits are for each run, as in `haltwire.run`.

    `api_url` and `api_key` default to HALTWIRE_URL and HALTWIRE_KEY. With no address, a server
    starts in this process, on this machine's ledger.
    """
    if on_api_error not in ("fail_closed", "fail_open"):
        raise ValueError('`on_api_error` must be "fail_closed" or "fail_open".')
    terms = Terms(
        dollars=dollars,
        tokens=tokens,
        loops=loops,
        seconds=seconds,
        policy=policy,
        metadata={**metadata, **({"session_id": session_id} if session_id else {})},
        approval_timeout=approval_max_wait_seconds,
        on_unreachable="allow" if on_api_error == "fail_open" else "refuse",
    )
    name = agent_name or "AgentRTRun"
    governance = HaltwireGovernance(api_url, api_key, name, terms, skip_tool_types, side_effects)
    try:
        if validate:
            await governance.validate()
    except BaseException:
        await governance.aclose()
        raise
    return governance
