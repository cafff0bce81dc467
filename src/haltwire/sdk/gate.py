"""The one gate that every adapter shares.

```python
gate = gate_of(run)  # Or of the current run.

with await gate.check_tool(name, arguments, side_effect) as permit:
    permit.result = await tool(**arguments)

async with gate.model_call(Hold(model=name, parts=parts, limit=limit), base_url) as call:
    reply = await call.wait(client.create(call.texts, call.limit))
    call.used = Used(input_tokens=..., output_tokens=...)
```

A check comes before the action: it enforces, and can wait for a person. A report comes after it:
that never raises and never waits, so it cannot hide a result. A halt is latched, so every later
check raises it again, whatever a framework did with the first.
"""

from collections.abc import Mapping, Sequence

from haltwire.sdk.calls import ModelCall, is_under
from haltwire.sdk.current import RunHandle, session_of
from haltwire.sdk.errors import Halted
from haltwire.sdk.holds import Holder
from haltwire.sdk.permits import Permit, permit_for, tool_call
from haltwire.sdk.portal import Pending
from haltwire.sdk.retries import Retries
from haltwire.sdk.screens import screened
from haltwire.sdk.session import Session
from haltwire.wire.gate import Hold, Returned, Said, Screened, Settle, Used

__all__ = ["Gate", "Hold", "ModelCall", "Permit", "Retries", "Returned", "Said", "Used", "gate_of"]


class Gate:
    """It can be used from any thread and any event loop."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def check_tool(
        self,
        tool: str,
        arguments: Mapping[str, object] | None = None,
        side_effect: str = "",
        *,
        timeout: float | None = None,
        defaults: Sequence[str] = (),
    ) -> Pending[Permit]:
        """Raises `Blocked`, `Halted` or `Unreachable` if the tool may not run."""
        call = tool_call(tool, arguments, side_effect, defaults)
        return self._session.portal.start(permit_for(self._session, call, timeout))

    def screen(self, prompt: str, model: str = "") -> Pending[Screened]:
        """Have a prompt judged before any work starts. It holds nothing and takes no loop.

        Give the answer's `id` as `screening` to the first call with it, so nobody is asked twice.
        """
        return self._session.portal.start(screened(self._session, prompt, model))

    def model_call(
        self,
        hold: Hold,
        base_url: str | None = None,
        hosted: Sequence[str] = (),
        retries: Retries | None = None,
    ) -> ModelCall:
        """`base_url` is where the model's client sends it, if that is known.

        `hosted` names the tools that the provider would run. Only the proxy can bound those.
        `retries` are those that the client makes after a timeout, in case it does not log them.
        """
        return ModelCall(self._session, hold, base_url, hosted, retries)

    def halt_for_stray(self, why: str, used: Used | None) -> Halted:
        """For a model call that is found only once it has left. It is charged if it is known."""
        session = self._session
        if used and used.model:
            session.reports.send(self._charge(used), matters=True)
        session.latch(halt := Halted(f"haltwire stopped run {session.id}: {why}", "ungoverned"))
        return halt

    async def _charge(self, used: Used) -> None:
        session, least = self._session, Hold(model=used.model, parts=[], limit=1)
        holder = Holder(await session.link(), session.id, least, session.latch)
        await holder.held()
        await holder.settle(Settle("ok", used))

    def is_proxied(self, base_url: str | None) -> bool:
        """Whether a client with this address calls through the run's proxy."""
        return is_under(base_url, self._session.proxy()[0])

    def is_metered(self, base_url: str | None) -> bool:
        """Whether it calls through the daemon at all, if only for a run above this one."""
        return self._session.is_open and is_under(base_url, self._session.opened.url)

    def raise_if_halted(self) -> None:
        """From the latch alone, for a framework that has swallowed the first halt."""
        self._session.raise_if_halted()


def gate_of(run: RunHandle | None = None) -> Gate:
    """Raises `NoRun` if none is given or current."""
    return Gate(session_of(run))
