"""What each page shows, and who may see it."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import NamedTuple

from yarl import URL

from haltwire.kernel.approvals import Approval, State
from haltwire.kernel.callers import Role
from haltwire.kernel.errors import Refused
from haltwire.kernel.periods import MICROS_PER_DAY
from haltwire.runtime import reports
from haltwire.runtime.access import APPROVERS, OPERATORS
from haltwire.runtime.approvals import visible_approval
from haltwire.runtime.views import moment, show_approval
from haltwire.server.api import keys, policies, runs
from haltwire.server.api.parsing import Parser
from haltwire.server.api.routing import Visit
from haltwire.server.console import ROOT, charts, spending, wording
from haltwire.server.console.actions import named
from haltwire.store import history, listings, queries
from haltwire.wire import approvals as wire
from haltwire.wire.runs import RunSearch

Query = Mapping[str, str]
Context = dict[str, object]

RUNS_AT_ONCE = 50
EVENTS_AT_ONCE = 60
APPROVALS_AT_ONCE = 25
SPANS_IN_DAYS = ("7", "30", "90")


class Page(NamedTuple):
    template: str
    roles: Collection[Role]
    load: Callable[[Visit, Query], Awaitable[Context]]


class Shown(NamedTuple):
    template: str
    context: Context
    refusal: Refused | None = None


class Asked(NamedTuple):
    approval: wire.Approval
    run_name: str
    server: str

    @classmethod
    def of(cls, approval: Approval, run_name: str) -> "Asked":
        return cls(show_approval(approval), run_name, approval.call.server)


async def gather(visit: Visit, address: URL) -> Shown:
    """All that a template needs, apart from what is one session's own."""
    stopped_us = (await visit.read(queries.control)).stopped_us
    frame: Context = {
        "viewer": visit.caller,
        "address": address.without_query_params("done"),
        "now": moment(visit.now_us),
        "stopped_since": moment(stopped_us) if stopped_us else None,
        "waiting": await visit.read(listings.count_pending),
    }
    try:
        if (page := PAGES.get(address.path)) is None:
            raise Refused("not_found", "The console has no such page.")
        if visit.caller.role not in page.roles:
            raise Refused("forbidden", "An approver's key opens the approvals, and nothing else.")
        return Shown(page.template, frame | await page.load(visit, address.query))
    except Refused as refused:
        return Shown("problem", frame, refused)


async def _overview(visit: Visit, query: Query) -> Context:
    days = int(_choice(query, "days", SPANS_IN_DAYS, "30"))
    by = _choice(query, "by", spending.LABELS, "model")
    # Whole days, since those are added up already.
    span = range((today := visit.now_us // MICROS_PER_DAY) - days + 1, today + 1)
    totals = await visit.governor.store.scan(history.day_totals, span.start)
    at_work = [
        *await runs.list_runs(visit, RunSearch(status="waiting_approval", limit=RUNS_AT_ONCE)),
        *await runs.list_runs(visit, RunSearch(status="running", limit=RUNS_AT_ONCE)),
    ]
    return {
        "days": days,
        "spans": SPANS_IN_DAYS,
        "by": by,
        "spend": spending.add_up(totals, span, by),
        "budgets": spending.fullest(await keys.list_keys(visit), await keys.list_teams(visit)),
        "at_work": at_work,
        "page_size": RUNS_AT_ONCE,
        "has_runs": bool(at_work or await runs.list_runs(visit, RunSearch(limit=1))),
    }


async def _runs(visit: Visit, query: Query) -> Context:
    search = Parser(RunSearch).query({**query, "limit": str(RUNS_AT_ONCE + 1)})
    text = query.get("q", "").replace("\0", "").strip()[:256]
    store = visit.governor.store
    found = await store.scan(reports.list_runs, visit.caller, search, visit.now_us, text)
    return {
        "runs": found[:RUNS_AT_ONCE],
        "has_more": len(found) > RUNS_AT_ONCE,
        "search": search,
        "text": text,
        "keys": sorted(visit.visitor.registry.key_terms),
    }


async def _run(visit: Visit, query: Query) -> Context:
    run = await visit.read(reports.find_run, visit.caller, named(query, "id"))
    shown = await runs.get_run(visit, run.id)
    given = query.get("until", "")
    last = int(given) if given.isdecimal() and len(given) < 19 else run.chain_length
    after = max((last := min(last, run.chain_length)) - EVENTS_AT_ONCE, 0)
    events = await visit.read(queries.event_page, run, after, limit=last - after)
    points = await visit.governor.store.scan(history.spent_over_time, run)
    is_at_work = wording.is_at_work(shown)
    return {
        "run": shown,
        "is_at_work": is_at_work,
        "stored": run,
        "events": events[::-1],
        "earlier": after,
        "is_latest": last == run.chain_length,
        "children": await runs.list_runs(visit, RunSearch(parent_id=run.id, limit=RUNS_AT_ONCE)),
        "page_size": RUNS_AT_ONCE,
        "burn": charts.burn_down(run, points, visit.now_us if is_at_work else run.updated_us),
    }


async def _approvals(visit: Visit, query: Query) -> Context:
    """Oldest first, so that a new one moves no button from under a finger."""
    pending = await visit.read(listings.longest_waiting, APPROVALS_AT_ONCE)
    decided = [
        approval
        for state in (State.APPROVED, State.DENIED)
        for approval in await visit.read(listings.approvals, visit.caller, state, limit=10)
    ]
    decided.sort(key=lambda approval: approval.decided_us, reverse=True)
    names = await visit.read(queries.run_names, {each.run_id for each in pending})
    return {
        "pending": [Asked.of(each, names[each.run_id]) for each in pending],
        "decided": [*map(show_approval, decided[:10])],
    }


async def _approval(visit: Visit, query: Query) -> Context:
    approval, (run, *_) = await visit.read(visible_approval, visit.caller, named(query, "id"))
    return {"asked": Asked.of(approval, run.name)}


async def _keys(visit: Visit, query: Query) -> Context:
    return {"keys": await keys.list_keys(visit), "teams": await keys.list_teams(visit)}


async def _policies(visit: Visit, query: Query) -> Context:
    return {
        "policies": sorted(await policies.list_policies(visit), key=lambda policy: policy.name),
        "keys": [key for key in await keys.list_keys(visit) if not key.revoked_at],
        "file": str(visit.governor.settings.policy_file),
    }


def _choice(query: Query, name: str, choices: Collection[str], default: str) -> str:
    return query[name] if query.get(name) in choices else default


PAGES: Mapping[str, Page] = {
    ROOT: Page("overview", OPERATORS, _overview),
    f"{ROOT}/runs": Page("runs", OPERATORS, _runs),
    f"{ROOT}/run": Page("run", OPERATORS, _run),
    f"{ROOT}/approvals": Page("approvals", APPROVERS, _approvals),
    f"{ROOT}/approval": Page("approval", APPROVERS, _approval),
    f"{ROOT}/keys": Page("keys", OPERATORS, _keys),
    f"{ROOT}/policies": Page("policies", OPERATORS, _policies),
}
"""An id goes in the query: a run may be named `..`, which a browser would take out of a path."""
