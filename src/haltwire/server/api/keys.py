"""Keys and teams."""

from haltwire.kernel.configuring import RevokeKey
from haltwire.kernel.registry import Key
from haltwire.runtime import keys
from haltwire.runtime.access import OPERATORS
from haltwire.runtime.policies.loading import put_team
from haltwire.server.api.routing import Routes, Visit
from haltwire.wire import keys as wire
from haltwire.wire.policies import Team

routes = Routes()


@routes("POST /v1/keys", OPERATORS, status=201)
async def create_key(visit: Visit, body: wire.NewKey) -> wire.Key:
    """Make a key. Its `token` is shown this once."""
    token, command = keys.create_key(visit.caller, body)
    shown = await _show(visit, await visit.submit(command))
    shown.token = token
    return shown


@routes("GET /v1/keys", OPERATORS)
async def list_keys(visit: Visit) -> list[wire.Key]:
    """Every key, with its budgets and what it has spent of them."""
    return await visit.read(keys.list_keys, visit.governor.settings, visit.now_us)


@routes("PATCH /v1/keys/{name}", OPERATORS)
async def change_key(visit: Visit, name: str, body: wire.KeyChange) -> wire.Key:
    """Change a key's budgets, team or policy. Its very next call is under the new ones."""
    return await _show(visit, await visit.submit(keys.change_key(visit.caller, name, body)))


@routes("DELETE /v1/keys/{name}", OPERATORS, urgent=True)
async def revoke_key(visit: Visit, name: str) -> wire.Key:
    """Revoke a key, and the run tokens that were made under it."""
    return await _show(visit, await visit.submit(RevokeKey(visit.caller, name)))


@routes("POST /v1/teams", OPERATORS)
async def set_team(visit: Visit, body: Team) -> wire.TeamStanding:
    """Set the budgets that a team's keys share."""
    await visit.submit(put_team(visit.caller, body))
    return await visit.read(keys.show_team, body.name, visit.now_us)


@routes("GET /v1/teams", OPERATORS)
async def list_teams(visit: Visit) -> list[wire.TeamStanding]:
    """Every team, with its budgets and what it has spent of them."""
    return await visit.read(keys.list_teams, visit.now_us)


async def _show(visit: Visit, key: Key) -> wire.Key:
    return (await visit.read(keys.show_keys, [key], visit.governor.settings, visit.now_us))[0]
