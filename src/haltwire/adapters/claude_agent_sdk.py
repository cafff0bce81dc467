"""The Claude Agent SDK: import `query` or `ClaudeSDKClient` from here in its stead.

Its model calls are made by a child process, so that is pointed at the run's proxy. Its tools, and
those of its sub-agents, are checked by hooks.
"""

import asyncio
import os
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from haltwire.adapters.extras import needs_extra
from haltwire.sdk.current import RunHandle, session_of
from haltwire.sdk.errors import Blocked, Halted, HaltwireError, halt_of
from haltwire.sdk.gate import Gate, Permit
from haltwire.sdk.session import Session
from haltwire.wire.addresses import is_loopback
from haltwire.wire.redirecting import DETOURS, past_proxies, redirected
from haltwire.wire.secrets import PROVIDER_KEYS, carriers_of

with needs_extra("claude-agent-sdk"):
    import claude_agent_sdk as claude
    from claude_agent_sdk.types import HookEvent

__all__ = ["ClaudeSDKClient", "query"]

Prompt = str | AsyncIterable[dict[str, Any]]

HOOK_TIMEOUT_S = 20 * 24 * 3600
"""A check can wait for a person. The child's timers overflow at 24 days."""
EXIT_S = 5

_OURS = ("HALTWIRE_", "RISKKERNEL_")
_BUDGETS = {"for today": "daily", "for the month": "monthly", "tokens left": "token"}
"""The child keeps a refusal's words and drops its code."""
_LOGINS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")


async def query(
    *,
    prompt: Prompt,
    options: claude.ClaudeAgentOptions | None = None,
    run: RunHandle | None = None,
    side_effects: Mapping[str, str] = {},
) -> AsyncIterator[claude.Message]:
    child = _Child(session_of(run), side_effects)
    messages = claude.query(prompt=prompt, options=await child.governed(options))
    try:
        async for message in messages:
            yield await child.passed(message)
    except HaltwireError:
        # Closing `messages` would leave the child to the garbage collector.
        with suppress(Exception):
            async with asyncio.timeout(EXIT_S):
                async for _ in messages:
                    pass
        raise


class ClaudeSDKClient(claude.ClaudeSDKClient):
    """It belongs to the run that is current when it connects."""

    _child: "_Child"

    def __init__(
        self,
        options: claude.ClaudeAgentOptions | None = None,
        *,
        run: RunHandle | None = None,
        side_effects: Mapping[str, str] = {},
    ) -> None:
        super().__init__(options)
        self._given = options, run, side_effects

    async def connect(self, prompt: Prompt | None = None) -> None:
        options, run, side_effects = self._given
        self._child = _Child(session_of(run), side_effects)
        self.options = await self._child.governed(options)
        await super().connect(prompt)

    async def receive_messages(self) -> AsyncIterator[claude.Message]:
        async for message in super().receive_messages():
            yield await self._child.passed(message)


class _Child:
    """One Claude Code process, in one run."""

    def __init__(self, session: Session, side_effects: Mapping[str, str]) -> None:
        self._session = session
        self._side_effects = side_effects
        self._permits: dict[str | None, Permit] = {}
        self._stop: HaltwireError | None = None

    async def governed(self, given: claude.ClaudeAgentOptions | None) -> claude.ClaudeAgentOptions:
        await self._raise_if_stopped()
        options = given or claude.ClaudeAgentOptions()
        check = claude.HookMatcher(None, [self._check], HOOK_TIMEOUT_S, on_failure="block")
        report = claude.HookMatcher(None, [self._report])
        ours: dict[HookEvent, claude.HookMatcher]
        ours = {"PreToolUse": check, "PostToolUse": report, "PostToolUseFailure": report}
        hooks = options.hooks or {}
        hooks = hooks | {event: [*hooks.get(event, ()), hook] for event, hook in ours.items()}
        return replace(options, env=self._environment(options.env), hooks=hooks)

    async def passed(self, message: claude.Message) -> claude.Message:
        """The child tells of a refusal in a result's text, and would have its caller carry on."""
        if isinstance(message, claude.ResultMessage):
            stop, self._stop = self._stop, None
            if stop:
                raise stop
            is_ours = "haltwire" in (text := message.result or "")
            if message.is_error or is_ours:
                await self._raise_if_stopped()
            if message.api_error_status == 402 and is_ours:
                budget = next((name for words, name in _BUDGETS.items() if words in text), "dollar")
                raise Halted(text, f"{budget}_budget_exceeded", is_final=False)
        return message

    async def _raise_if_stopped(self) -> None:
        session = self._session
        if reason := (await session.portal.start(session.status())).halt_reason:
            session.latch(halt_of(session.id, reason))
        session.raise_if_halted()

    def _environment(self, own: Mapping[str, str]) -> dict[str, str]:
        """The child inherits every variable, so one can be emptied but not withheld."""
        session, inherited = self._session, {**os.environ, **own}
        address, token = session.proxy()
        url = address.rpartition("/r/")[0]
        keys = inherited.keys() & PROVIDER_KEYS
        secret = (keys | carriers_of(map(inherited.__getitem__, keys), inherited)) - own.keys()
        private = {name: "" for name in inherited if name in secret or name.startswith(_OURS)}
        variables = redirected(inherited | private, url, session.id, token)
        if is_loopback(host := urlsplit(url).hostname or ""):
            variables |= past_proxies(inherited, host)
        logins = {name: inherited.get(name, "") for name in _LOGINS}
        if "anthropic" in session.keyed_providers or not any(logins.values()):
            logins = dict.fromkeys(_LOGINS, "") | {"ANTHROPIC_API_KEY": token}
        changed = {name: value for name, value in variables.items() if inherited.get(name) != value}
        return {**own, **changed, **logins, **dict.fromkeys(DETOURS, "")}

    async def _check(self, event: Any, call_id: str | None, _: object) -> claude.HookJSONOutput:
        tool = event["tool_name"]
        try:
            self._permits[call_id] = await Gate(self._session).check_tool(
                tool, event["tool_input"], self._side_effects.get(tool, "")
            )
        except HaltwireError as refusal:
            if not (goes_on := isinstance(refusal, Blocked)):
                self._stop = refusal
            return {
                "continue_": goes_on,
                "hookSpecificOutput": {
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "deny",
                    "permissionDecisionReason": str(refusal),
                },
            }
        return {}  # No "allow": the program's own permissions still apply.

    async def _report(self, event: Any, call_id: str | None, _: object) -> claude.HookJSONOutput:
        if permit := self._permits.pop(call_id, None):
            error = RuntimeError(event["error"]) if "error" in event else None
            permit.report(event.get("tool_response"), error)
        return {}
