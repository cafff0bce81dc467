"""What operators and approvers do, each written once for `Client` and `AsyncClient`."""

from typing import Any, Literal
from urllib.parse import quote

from haltwire.sdk.connection import Connection
from haltwire.wire import runs as wire
from haltwire.wire.approvals import Approval, Decision
from haltwire.wire.audit import Summary
from haltwire.wire.keys import GlobalStop
from haltwire.wire.receipts import Receipt
from haltwire.wire.runs import run_path


async def request(server: Connection, method: str, path: str, body: object = None) -> Any:
    """Any route of the API, with plain JSON both ways."""
    return await server.ask(object, method, path, body)


async def runs(
    server: Connection, *, status: str = "", name: str = "", after: str = "", limit: int = 50
) -> list[wire.Run]:
    """A page of runs, newest first. `after` is the id of the last on the page before."""
    query: dict[str, str | float] = {"status": status, "name": name, "after": after, "limit": limit}
    return await server.ask(list[wire.Run], "GET", "/v1/runs", query=query)


async def status(server: Connection, run_id: str) -> wire.Run:
    return await server.ask(wire.Run, "GET", run_path(run_id))


async def ledger(server: Connection, run_id: str) -> list[wire.LedgerEntry]:
    return await server.ask(list[wire.LedgerEntry], "GET", run_path(run_id, "/ledger"))


async def receipt(server: Connection, run_id: str) -> Receipt:
    return await server.ask(Receipt, "GET", run_path(run_id, "/receipt"))


async def summary(server: Connection, by: str, *, since: str = "", until: str = "") -> Summary:
    query = {"by": by, "since": since, "until": until}
    return await server.ask(Summary, "GET", "/v1/audit/summary", query=query)


async def cancel(server: Connection, run_id: str, reason: str = "") -> wire.Run:
    return await server.ask(wire.Run, "POST", run_path(run_id, "/cancel"), wire.Reason(reason))


async def extend(
    server: Connection,
    run_id: str,
    *,
    dollars: float = 0,
    tokens: int = 0,
    loops: int = 0,
    seconds: int = 0,
    reason: str = "",
) -> wire.Run:
    """Add to a run's limits. A program that has met the halt must open the run again."""
    more = wire.Extension(tokens, dollars, loops, seconds, reason)
    return await server.ask(wire.Run, "POST", run_path(run_id, "/extend"), more)


async def stop(server: Connection, reason: str = "") -> None:
    """Stop every run until `unstop`."""
    await server.ask(GlobalStop, "POST", "/v1/stop", wire.Reason(reason))


async def unstop(server: Connection) -> None:
    await server.ask(GlobalStop, "DELETE", "/v1/stop")


async def approvals(
    server: Connection, *, status: str = "pending", run_id: str = "", wait: float = 0
) -> list[Approval]:
    """Newest first. While there is none, wait for up to `wait` seconds."""
    query: dict[str, str | float] = {"status": status, "runId": run_id, "wait": wait}
    return await server.ask(list[Approval], "GET", "/v1/approvals", query=query)


async def approval(server: Connection, approval_id: str, *, wait: float = 0) -> Approval:
    """While it is pending, wait for up to `wait` seconds."""
    path = f"/v1/approvals/{quote(approval_id, safe='')}"
    return await server.ask(Approval, "GET", path, query={"wait": wait})


async def approve(server: Connection, asked: Approval, reason: str = "", *, by: str = "") -> None:
    """`by` names the person on whose behalf this client's key decides."""
    await _decide(server, asked, "approve", reason, by)


async def deny(server: Connection, asked: Approval, reason: str = "", *, by: str = "") -> None:
    await _decide(server, asked, "deny", reason, by)


async def _decide(
    server: Connection, asked: Approval, word: Literal["approve", "deny"], reason: str, by: str
) -> None:
    decision = Decision(word, asked.id, reason, by)
    await server.ask(wire.Run, "POST", run_path(asked.run_id, "/approve"), decision)
