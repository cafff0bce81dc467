"""Let a tool call in: judge a new one, or take up one that was paused, and mask what is sent."""

from msgspec import Raw, Struct, json
from msgspec.structs import replace

from haltwire.dialects.mcp import contents
from haltwire.dialects.mcp.headers import PARAMETER, from_header, to_header
from haltwire.dialects.mcp.messages import Members, raw_of, scalar
from haltwire.dialects.redacting import redact_json
from haltwire.kernel.checking import Checked
from haltwire.kernel.errors import Refused
from haltwire.kernel.parking import Claim
from haltwire.kernel.redaction import Detector, redactor_for
from haltwire.runtime.actions import Arguments
from haltwire.runtime.mcp.links import Sending
from haltwire.runtime.mcp.visit import Visit
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.referee import Case

SIDE_EFFECT = "tool"
_NULL = Raw(b"null")


class Particulars(Struct):
    """What is kept of a call that goes on in a later request, and so a stored format."""

    id: str
    tool: str
    side_effect: str
    arguments: Raw
    """With secrets masked."""
    digest: str
    redact: frozenset[Detector]
    started_us: int


async def admit(visit: Visit, sending: Sending) -> tuple[Particulars, Arguments, Sending]:
    params, tool = dict(sending.message.params or {}), str(sending.message.param("name"))
    given, arguments = await arguments_of(params)
    digest = visit.case().digest_of(arguments, visit.server.name, tool)
    if continues(params):
        about = await _resume(visit, params, digest)
    else:
        about = await _judge(visit, sending, tool, arguments, digest)
    visit.gateway.watch.tie(visit.live, visit.run_id)
    if about.redact:
        redactor = redactor_for(about.redact)
        masked, counts = await off_loop(len(given), redact_json, bytes(given), redactor)
        if counts:
            params["arguments"] = Raw(masked)
            sending = _with_masked_headers(sending, arguments.value, json.decode(masked))
    if params != sending.message.params:
        message = replace(sending.message, params=params)
        sending = replace(sending, message=message, body=message.line())
    return about, arguments, sending


async def arguments_of(params: Members) -> tuple[Raw, Arguments]:
    given = params.get("arguments", _NULL)
    given = Raw(b"{}") if given == _NULL else given
    return given, await off_loop(len(given), Arguments.read, given)


def continues(params: Members) -> bool:
    return any(params.get(name, _NULL) != _NULL for name in ("requestState", "inputResponses"))


async def _judge(
    visit: Visit, sending: Sending, tool: str, arguments: Arguments, digest: str
) -> Particulars:
    server, is_offered = visit.server, visit.server.offers(tool)
    is_read_only = tool in server.read_only
    if server.trusts_hints and is_offered and not is_read_only:
        is_read_only = tool in await visit.gateway.hints.read_only(server, sending)

    async def check(case: Case) -> tuple[Checked, str]:
        side_effect = "" if is_read_only else SIDE_EFFECT
        # RiskKernel records no side effect for a tool that an allowlist keeps out.
        if side_effect and not (server.name or server.lists(tool, await case.rules())):
            side_effect = ""
        checked = await case.check_call(
            tool, arguments, side_effect, server=server.name, is_offered=is_offered
        )
        return checked, side_effect

    checked, side_effect = await visit.ask(check)
    await visit.clear(checked)
    redact, now_us = checked.verdict.redact, visit.store.clock()
    return Particulars(checked.call_id, tool, side_effect, arguments.shown, digest, redact, now_us)


async def _resume(visit: Visit, params: Members, digest: str) -> Particulars:
    """Use up the state that the call was paused with, and put the server's own back in `params`."""
    await visit.identify()
    state = str(scalar(params.pop("requestState", None)))
    if parked := await visit.parked(visit.name_for("input", state)):
        about, visit.run_id = json.decode(parked.call_json, type=Particulars), parked.run_id
        claim = Claim(parked.run_id, parked.id, to_go_on=True)
        if about.digest == digest and await visit.store.submit(claim):
            if "." in state:
                params["requestState"] = raw_of(state.partition(".")[2])
            return about
    raise Refused(
        "blocked_by_policy",
        "Its `requestState` was not issued for this very call, or has been used. Make the call "
        "anew, without `requestState` and `inputResponses`.",
    )


def _with_masked_headers(sending: Sending, before: object, after: object) -> Sending:
    """Some arguments are repeated in headers, which the server holds against the body."""
    changes, headers = dict(contents.replacements(before, after)), dict(sending.headers)
    for name, value in headers.items():
        if name.startswith(PARAMETER) and (text := from_header(value)) in changes:
            headers[name] = to_header(changes[text])
    return replace(sending, headers=headers)
