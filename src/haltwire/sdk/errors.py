"""What the SDK raises.

HaltwireError
├── Halted             the run has stopped, or cannot pay for a call
├── Blocked            policy said no to one action, and the run goes on
│   ├── Denied             a person said no, or the approval expired
│   └── ApprovalTimeout    the program stopped waiting for a person
├── Unfinished         a step that is done once has no stored result
├── Unreachable        no decision could be had
├── ApiError           any other refusal
└── NoRun              a governed action outside any run
"""

from collections.abc import Iterator, Mapping

from haltwire.wire.gate import STOP_CODES, Refusal

_OUTAGE_CODES = ("shutting_down", "store_unavailable")
_HALT_WORDS = ("haltwire stopped run ", "run halted: ")


class HaltwireError(Exception):
    pass


class Halted(HaltwireError):
    """`reason` is a code such as `dollar_budget_exceeded` or `cancelled`.

    `is_final` is false if only this call was too dear, so that a cheaper one may still be made.
    """

    def __init__(self, message: str, reason: str = "", is_final: bool = True) -> None:
        super().__init__(message)
        self.reason = reason
        self.is_final = is_final


class Blocked(HaltwireError):
    """Its message is fit to show to a model."""

    def __init__(self, message: str, tool: str = "", reason: str = "") -> None:
        super().__init__(message)
        self.tool = tool
        self.reason = reason


class Denied(Blocked):
    decided_by = ""


class ApprovalTimeout(Blocked):
    """The approval is still pending, and the same call would take it up again."""

    approval_id = ""


class Unfinished(HaltwireError):
    """`result` is what the step gave just now, if it ran and that could not be stored."""

    def __init__(self, message: str, name: str = "", result: object = None) -> None:
        super().__init__(message)
        self.name = name
        self.result = result


class Unreachable(HaltwireError):
    pass


class ApiError(HaltwireError):
    def __init__(self, message: str, code: str = "", status: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


class NoRun(HaltwireError, RuntimeError):
    pass


def error_for(refusal: Refusal) -> HaltwireError:
    if refusal.code in STOP_CODES:
        return Halted(refusal.message, refusal.code, refusal.halted)
    if refusal.code == "blocked_by_policy":
        return (Denied if refusal.denied else Blocked)(refusal.message, reason=refusal.message)
    if refusal.approval_id:
        late = ApprovalTimeout(
            "The model was not called: nobody approved it in time.", "", "timeout"
        )
        late.approval_id = refusal.approval_id
        return late
    if refusal.code in _OUTAGE_CODES:
        return Unreachable(refusal.message)
    return ApiError(refusal.message, refusal.code, refusal.status)


def halt_of(run_id: str, reason: str) -> Halted:
    """For a halt that is read off a run's status, which gives a code and no words."""
    return Halted(f"haltwire stopped run {run_id}: {reason}.", reason)


def unsent(why: str) -> ApiError:
    """For a model call whose cost an adapter cannot limit."""
    return ApiError(f"The call was not sent: {why}", "bad_request", 400)


def causes_of(error: BaseException) -> Iterator[BaseException]:
    """The error, and each that it was raised from or groups."""
    found = [error]
    for each in found:
        yield each
        inner = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        found += [e for e in (each.__cause__, *inner) if e is not None and e not in found]


def refusal_in(error: BaseException) -> HaltwireError | None:
    """Ours, if that is what a framework has wrapped or a provider's client has been sent."""
    for each in causes_of(error):
        if isinstance(each, HaltwireError):
            return each
        if isinstance(body := getattr(each, "body", None), Mapping):
            inner = body["error"] if isinstance(body.get("error"), Mapping) else body
            code, message = str(body.get("code") or inner.get("code")), str(inner.get("message"))
            # A provider could use one of our codes, but would not sign it.
            if "haltwire" in message or tells_of_halt(message):
                found = error_for(Refusal(code, message, tells_of_halt(message)))
                if isinstance(found, Halted | Blocked):
                    return found
    return None


def tells_of_halt(text: str) -> bool:
    """Some frameworks keep nothing of an error but its text."""
    return any(words in text for words in _HALT_WORDS)
