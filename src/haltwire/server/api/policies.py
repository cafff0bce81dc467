"""Policy bundles. Only the operator reads them: rules are easier to slip past once known."""

from haltwire.kernel.configuring import DeletePolicy, no_such_policy
from haltwire.runtime import reports
from haltwire.runtime.access import OPERATORS
from haltwire.runtime.policies.loading import put_policy
from haltwire.runtime.policies.slips import check_bundle
from haltwire.runtime.views import show_policy
from haltwire.server.api.routing import Routes, Visit
from haltwire.store.tables import POLICIES
from haltwire.threads import in_thread
from haltwire.wire.policies import Policy

routes = Routes()


@routes("POST /v1/policies", OPERATORS)
async def store_policy(visit: Visit, body: Policy) -> Policy:
    """Store a bundle, in place of any of that name. Runs that are under it feel it at once."""
    await in_thread(check_bundle, body)
    return show_policy(await visit.submit(await in_thread(put_policy, visit.caller, body)))


@routes("GET /v1/policies", OPERATORS)
async def list_policies(visit: Visit) -> list[Policy]:
    """Every bundle, newest first."""
    return await visit.read(reports.list_policies)


@routes("GET /v1/policies/{name}", OPERATORS)
async def get_policy(visit: Visit, name: str) -> Policy:
    """One bundle."""
    if stored := await visit.read(POLICIES.get, name):
        return show_policy(stored)
    raise no_such_policy(name)


@routes("DELETE /v1/policies/{name}", OPERATORS)
async def delete_policy(visit: Visit, name: str) -> Policy:
    """Remove a bundle. Keys and runs that still name it are refused from then on."""
    return show_policy(await visit.submit(DeletePolicy(visit.caller, name)))
