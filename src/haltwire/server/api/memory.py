"""The user's memory files, and the facts that agents store. All keys share both."""

from collections.abc import AsyncIterator

from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.keeping import Fact, PutFact, fact_id
from haltwire.kernel.standing import obstacles
from haltwire.runtime.access import AGENTS
from haltwire.runtime.memory import Memory
from haltwire.runtime.views import whole_second
from haltwire.server.api.routing import Routes, Visit
from haltwire.store import listings, queries
from haltwire.threads import in_thread
from haltwire.wire import memory as wire

routes = Routes()

FACTS_AT_ONCE = 16
"""Each can be a megabyte, and a namespace can hold any number."""


@routes("GET /v1/memory", AGENTS)
async def search_memory(visit: Visit, query: wire.MemorySearch) -> list[wire.MemoryEntry]:
    """The files of a namespace; with `q`, those that hold that text."""
    return await in_thread((await _files(visit)).search, query.namespace, query.q)


@routes("GET /v1/memory/entry", AGENTS)
async def read_memory(visit: Visit, query: wire.MemoryName) -> wire.MemoryFile:
    """One file, with its content."""
    return await in_thread((await _files(visit)).read, query.namespace, query.name)


@routes("GET /v1/memory/facts", AGENTS)
async def list_facts(visit: Visit, query: wire.Namespace) -> AsyncIterator[list[wire.Fact]]:
    """The facts of exactly this namespace, by key."""
    await _check_token_is_live(visit)
    ids = await visit.read(listings.fact_ids, query.namespace)
    for start in range(0, len(ids), FACTS_AT_ONCE):
        page = await visit.governor.store.read(listings.facts, ids[start : start + FACTS_AT_ONCE])
        yield [_show(fact, visit.caller) for fact in page]


@routes("PUT /v1/memory/facts", AGENTS, status=201)
async def put_fact(visit: Visit, body: wire.NewFact) -> wire.Fact:
    """Store a fact, in place of any with that namespace and key."""
    await _check_token_is_live(visit)
    id, by = fact_id(body.namespace, body.key), visit.caller.name
    fact = Fact(id, body.namespace, body.key, body.value, body.run_id, by)
    return _show(await visit.submit(PutFact(fact)), visit.caller)


async def _files(visit: Visit) -> Memory:
    await _check_token_is_live(visit)
    return Memory(visit.governor.settings.memory_dir)


async def _check_token_is_live(visit: Visit) -> None:
    """A token that outlived its run, in a log or a child process, opens nothing that is shared."""
    if scope := visit.caller.scope:
        families = await visit.read(queries.families, [scope])
        for obstacle in obstacles(families[scope], visit.now_us):
            raise obstacle.refusal()


def _show(fact: Fact, caller: Caller) -> wire.Fact:
    may_see_run = caller.role is Role.OPERATOR or fact.key == caller.name
    at = whole_second(fact.updated_us)
    return wire.Fact(fact.namespace, fact.name, fact.value, at, fact.run_id if may_see_run else "")
