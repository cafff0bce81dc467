"""One attempt at a step that is done once. Its work runs in the caller's own thread or task."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from msgspec import Raw

from haltwire.sdk.errors import HaltwireError, Unfinished
from haltwire.sdk.gate import Gate, Permit
from haltwire.sdk.session import Session, patiently
from haltwire.sdk.tools import declared_by
from haltwire.wire import gate as wire


class Attempt:
    """Enter it around `work`, and set `result`."""

    stored: Any = None
    result: object = None

    def __init__(
        self,
        session: Session,
        name: str,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
    ) -> None:
        self._session = session
        self._name = name
        self._ask = partial(session.ask, wire.OnceStep, path=session.path("/once"))
        self._check = None
        if declared := declared_by(function):
            tool, args = declared[0], (*declared[1], *args)
            function, self._check = tool.body, partial(tool.check, Gate(session), args, kwargs)
        self.work = partial(function, *args, **kwargs)
        self._permit: Permit | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._permit:
            self._permit.report(self.result, error)

    async def begin(self, repeatable: bool) -> bool:
        """Whether the work is to be done. If not, its result is `stored`."""
        # A tool is checked before its step begins, so a crash while it waits leaves no doubt.
        if self._check or self._session.halt:
            step = await self._ask("GET", query={"name": self._name})
            if not ((repeatable and step.state == "unfinished") or self._is_new(step)):
                return False
        await self._session.ready()
        if self._check:
            self._permit = await self._check()
        return self._is_new(await self._ask("POST", body=wire.NewStep(self._name, repeatable)))

    async def finish(self) -> Any:
        """The result as JSON gives it back, so that the first run sees what later ones will."""
        try:
            text = json.dumps(self.result, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise self._not_stored(f"{error}. Return plain data from it") from None
        await self._session.reports.sent()
        body = wire.StepResult(self._name, Raw(text))
        try:
            step = await patiently(partial(self._ask, "PUT", body=body))
        except HaltwireError as error:
            raise self._not_stored(str(error).rstrip(".")) from None
        if step.state == "cut_short":
            raise self._not_stored("a reply in it was cut short to fit the budget")
        return json.loads(bytes(step.result))

    def _is_new(self, step: wire.OnceStep) -> bool:
        if step.state == "unfinished":
            raise Unfinished(
                f"The step {self._name!r} of run {self._session.id} began before and never "
                "finished, so any part of it may have happened. If it is safe to do again, pass "
                f"repeatable=True, or call run.forget({self._name!r}) first.",
                self._name,
            )
        self.stored = json.loads(bytes(step.result))
        return step.state == "new"

    def _not_stored(self, why: str) -> Unfinished:
        problem = f"The step {self._name!r} ran, but its result was not stored: {why}."
        return Unfinished(f"{problem} This error's `result` has it.", self._name, self.result)
