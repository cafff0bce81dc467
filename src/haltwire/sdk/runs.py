"""An open run, as a program holds it."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

from haltwire.sdk import actions
from haltwire.sdk.current import RunHandle
from haltwire.sdk.once import Attempt
from haltwire.sdk.portal import awaiting, blocking
from haltwire.sdk.session import Session
from haltwire.sdk.terms import Terms

if TYPE_CHECKING:
    from haltwire.sdk.scope import Scope


class _Parent(RunHandle):
    def child(self, name: str = "", **terms: Unpack[Terms]) -> "Scope":
        """A run below this one, to enter. What it spends counts toward both."""
        from haltwire.sdk.scope import Scope

        return Scope(name, terms, parent=self._core)


class Run(_Parent):
    status = blocking(Session.status)
    step = blocking(actions.step)
    approve = blocking(actions.approve)
    ask = blocking(actions.ask)
    checkpoint = blocking(actions.checkpoint)
    last_checkpoint = blocking(actions.last_checkpoint)
    forget = blocking(actions.forget)
    cancel = blocking(actions.cancel)
    finish = blocking(Session.finish)
    search_memory = blocking(actions.search_memory)
    read_memory = blocking(actions.read_memory)
    facts = blocking(actions.facts)
    remember = blocking(actions.remember)

    def once(
        self,
        name: str,
        function: Callable[..., Any],
        /,
        *args: Any,
        repeatable: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Call `function` and store its result as JSON, or give what this step has stored.

        A step that began and never finished raises `Unfinished`, unless it is `repeatable`.
        """
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"The step {name!r} is async. Open its run with `async with`.")
        portal, attempt = self._core.portal, Attempt(self._core, name, function, args, kwargs)
        if not portal.start(attempt.begin(repeatable)).wait():
            return attempt.stored
        with attempt:
            attempt.result = attempt.work()
        return portal.start(attempt.finish()).wait()


class AsyncRun(_Parent):
    status = awaiting(Session.status)
    step = awaiting(actions.step)
    approve = awaiting(actions.approve)
    ask = awaiting(actions.ask)
    checkpoint = awaiting(actions.checkpoint)
    last_checkpoint = awaiting(actions.last_checkpoint)
    forget = awaiting(actions.forget)
    cancel = awaiting(actions.cancel)
    finish = awaiting(Session.finish)
    search_memory = awaiting(actions.search_memory)
    read_memory = awaiting(actions.read_memory)
    facts = awaiting(actions.facts)
    remember = awaiting(actions.remember)

    async def once(
        self,
        name: str,
        function: Callable[..., Any],
        /,
        *args: Any,
        repeatable: bool = False,
        **kwargs: Any,
    ) -> Any:
        """As `Run.once`. What `function` returns is awaited if it can be."""
        portal, attempt = self._core.portal, Attempt(self._core, name, function, args, kwargs)
        if not await portal.start(attempt.begin(repeatable)):
            return attempt.stored
        with attempt:
            result = attempt.work()
            attempt.result = await result if inspect.isawaitable(result) else result
        return await portal.start(attempt.finish())
