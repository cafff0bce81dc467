"""Refusals as HTTP, in the shape that makes each client stop and show the message."""

from aiohttp import web
from msgspec import json

from haltwire.dialects.call import Call
from haltwire.kernel.errors import Refused
from haltwire.wire.gate import SDK_NAME, STOP_CODES

_STATUSES = {
    400: (
        *("bad_request", "blocked_by_policy", "unbounded_cost", "unknown_policy"),
        *("missing_provider_key", "unknown_provider", "unpriced_model", "untranslatable"),
    ),
    401: ("unauthorized",),
    402: STOP_CODES,
    403: ("forbidden",),
    404: ("not_found",),
    405: ("method_not_allowed",),
    408: ("request_timeout",),
    409: (
        *("already_exists", "already_resolved", "ambiguous_approval", "no_pending_approval"),
        *("not_extendable", "record_altered", "run_finished", "run_is_pool"),
    ),
    413: ("request_too_large",),
    415: ("unsupported_encoding",),
    426: ("upgrade_not_supported",),
    429: ("too_many_approvals",),
    500: ("internal_error",),
    502: ("provider_error",),
    503: (
        *("approval_pending", "budget_busy", "count_unavailable", "overloaded", "shutting_down"),
        "store_unavailable",
    ),
    504: ("provider_timeout",),
}
STATUS = {code: status for status, codes in _STATUSES.items() for code in codes}


def json_response(value: object, status: int = 200) -> web.Response:
    return web.Response(body=json.encode(value), status=status, content_type="application/json")


def error_response(
    refused: Refused, dialect: type[Call] | None = None, client: str = ""
) -> web.Response:
    """On a model route the body has two shapes: the flat one, and the dialect's `error`.

    `client` is the caller's name for itself, in lower case.
    """
    status, shown_code = STATUS[refused.code], refused.code
    # Codex retries a 402 six times, and stops only at this.
    if client.startswith("codex") and status == 402:
        status, shown_code = 400, "invalid_prompt"
    message = refused.message
    # RiskKernel's SDK reads the reason out of this exact text. Claude Code shows it to a person.
    if refused.halted and not client.startswith(("claude-cli", SDK_NAME)):
        message = f"run halted: {refused.code}"
    body: dict[str, object] = {"code": refused.code, "message": message}
    if refused.halted and client.startswith(SDK_NAME):
        body["halted"] = True
    if dialect:
        body |= dialect.error(status, shown_code, refused.message)
    response = json_response(body, status)
    if status == 503:
        response.headers["Retry-After"] = "1"
    elif status < 500 and status not in (408, 429):
        response.headers["X-Should-Retry"] = "false"
    return response
