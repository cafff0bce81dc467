"""The console's buttons. Each is a handler of the API, under the roles that its route has."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from haltwire.kernel.errors import Refused
from haltwire.server.api import ROUTES, approvals, keys, runs
from haltwire.server.api.parsing import Parser
from haltwire.server.api.routing import Visit
from haltwire.wire.approvals import Decision
from haltwire.wire.runs import Extension, Reason

Shape = TypeVar("Shape")
Form = Mapping[str, str]

DECIDED_FOR = "web"


@dataclass(frozen=True)
class Action:
    handler: Callable[..., Awaitable[Any]]
    arguments: Callable[[Form], tuple[object, ...]]
    outcome: str

    async def perform(self, visit: Visit, form: Form) -> None:
        route = next(route for route in ROUTES if route.handler is self.handler)
        if visit.caller.role not in route.roles:
            raise Refused("forbidden", f"An {visit.caller.role}'s key may not do that.")
        await self.handler(visit, *self.arguments(form))


def named(fields: Form, name: str) -> str:
    """The id of something, which no database may be sent unless it could be one."""
    if not ((id := fields.get(name, "")) and id.isprintable()):
        raise Refused("not_found", f"Nothing has the {name} {id[:256]!r}.")
    return id


def _read(shape: type[Shape], form: Form, **more: str) -> Shape:
    return Parser(shape).query({"reason": form.get("reason", "").strip(), **more})


def _reason(form: Form) -> Reason:
    """A kill switch works whatever was typed beside it."""
    return Reason(form.get("reason", "").replace("\0", "").strip()[:1024])


def _decision(form: Form) -> tuple[str, Decision]:
    words = {"decision": form["action"], "approvalId": named(form, "approval")}
    return named(form, "run"), _read(Decision, form, **words, decidedBy=DECIDED_FOR)


def _extension(form: Form) -> tuple[str, Extension]:
    amounts = {unit: form.get(unit, "").strip() for unit in ("dollars", "tokens", "loops")}
    if minutes := form.get("minutes", "").strip():
        if not (minutes.isdecimal() and len(minutes) < 8):
            raise Refused("bad_request", "Give the minutes to add as a whole number, such as 30.")
        amounts["seconds"] = str(int(minutes) * 60)
    if amounts["dollars"].startswith("."):  # A browser sends ".5" as it was typed.
        amounts["dollars"] = f"0{amounts['dollars']}"
    return named(form, "run"), _read(Extension, form, **amounts)


ACTIONS: Mapping[str, Action] = {
    "approve": Action(approvals.decide, _decision, "Approved. The call may run once."),
    "deny": Action(approvals.decide, _decision, "Denied. The agent is told why."),
    "cancel": Action(
        runs.cancel_run, lambda form: (named(form, "run"), _reason(form)), "The run is cancelled."
    ),
    "extend": Action(runs.extend_run, _extension, "The run is extended."),
    "stop": Action(runs.stop, lambda form: (_reason(form),), "Every run is stopped."),
    "unstop": Action(runs.unstop, lambda form: (), "The stop is lifted."),
    "revoke": Action(keys.revoke_key, lambda form: (named(form, "name"),), "The key is revoked."),
}
