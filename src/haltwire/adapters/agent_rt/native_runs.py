"""A run and its rows on the SDK's gate. The whole of a request is judged, masked and held for."""

from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from agent_rt import AnthropicModelProvider, ModelProvider, ModelRequest, ModelResponse, ToolCall

from haltwire.adapters.agent_rt import messages
from haltwire.adapters.agent_rt.rows import ModelRow, Result, ToolRow
from haltwire.adapters.agent_rt.runs import RunState
from haltwire.adapters.reading import Reading
from haltwire.sdk.current import CURRENT
from haltwire.sdk.errors import Blocked, Halted, HaltwireError, refusal_in
from haltwire.sdk.gate import Gate, Permit, Used
from haltwire.sdk.runs import AsyncRun
from haltwire.sdk.session import Session, log
from haltwire.wire.gate import Screened

ANTHROPIC_LIMIT = 4096
"""What Agent-RT's provider sends for a request that names none."""


class NativeRun(RunState):
    pre_screen: Screened | None

    def __init__(self, owner: object, session: Session) -> None:
        super().__init__(owner, session.id, session.id)
        self.gate = Gate(session)
        self.masked_prompt: dict[str, str] = {}
        self.masked_texts: dict[str, str] = {}
        """What the server has masked or withheld, for a call that goes ahead in an outage."""
        self._session = session
        self._screening: Screened | None = None

    async def begin(self, prompt: str, model: str) -> None:
        if not prompt:
            return await self._session.portal.start(self._session.open())
        self.pre_screen = self._screening = screened = await self.gate.screen(prompt, model)
        self.pre_screen_prompt = prompt
        if screened.masked is not None:
            self.masked_prompt[prompt] = screened.masked

    def model_row(self, provider: ModelProvider, request: ModelRequest) -> ModelRow:
        screening = ""
        if self._screening and messages.prompt_in(request.messages) == self.pre_screen_prompt:
            screening, self.pre_screen_used = self._screening.id, True
        self._screening = None
        return _ModelRow(self, provider, request, screening)

    def tool_row(self, call: ToolCall, side_effect: str | None) -> ToolRow:
        return _ToolRow(self.gate, call, side_effect or "")

    async def finish(self, error: BaseException | None) -> None:
        # The text of an error can hold anything, so the record gets only its type.
        reason = type(error).__name__ if error else self.termination_reason
        session = self._session
        try:
            if session.is_open or session.fails_open:
                await session.portal.start(session.close(failed=bool(error), reason=reason))
        except HaltwireError as failure:
            log.warning("Run %s could not be marked as finished. %s", session.id, failure)

    def is_halt(self, error: Exception) -> bool:
        """Of this run, and not of a child's that a tool has let escape."""
        return self._session.halt is not None and isinstance(refusal_in(error), Halted)

    def raise_if_closed(self) -> None:
        if halt := self._session.halt:
            self.latch(halt)
        super().raise_if_closed()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """It is the SDK's current run too, for `@haltwire.tool` and for other adapters."""
        token = CURRENT.set(AsyncRun(self._session))
        try:
            yield
        finally:
            CURRENT.reset(token)


class _ToolRow(ToolRow):
    def __init__(self, gate: Gate, call: ToolCall, side_effect: str) -> None:
        self._gate = gate
        self._call = call
        self._side_effect = side_effect
        self._permit: Permit | None = None

    async def check(self) -> None:
        call = self._call
        self._permit = await self._gate.check_tool(call.name, call.arguments, self._side_effect)

    def report(self, error: BaseException | None) -> None:
        if self._permit:
            self._permit.report(self.result, error)


class _ModelRow(ModelRow):
    def __init__(
        self, run: NativeRun, provider: ModelProvider, request: ModelRequest, screening: str
    ) -> None:
        if not (model := messages.model_of(provider, request)):
            raise ValueError("This request names no model, so it has no price. Set its `model`.")
        usual_limit = ANTHROPIC_LIMIT if isinstance(provider, AnthropicModelProvider) else None
        messages.read(request, reading := Reading())
        hold = reading.hold(
            model,
            limit=request.max_output_tokens or usual_limit,
            thinking_tokens=(request.reasoning and request.reasoning.budget_tokens) or 0,
            screening=screening,
        )
        self.request = request
        self._run = run
        self._texts = [part.text for part in reading.parts]
        self._call = run.gate.model_call(hold, messages.setting_of(provider, "base_url"))
        self._call.is_followed = True

    async def check(self) -> None:
        run, call, request = self._run, await self._call.__aenter__(), self.request
        if call.is_edited:
            request = messages.read(request, Reading(call.texts))
            pairs = zip(self._texts, call.texts, strict=True)
            run.masked_texts |= {text: allowed for text, allowed in pairs if allowed != text}
        elif call.is_excused:
            if not all(messages.has_prompt(request, prompt) for prompt in run.masked_prompt):
                raise Blocked(messages.UNMASKABLE)
            known = [run.masked_texts.get(text, text) for text in self._texts]
            request = messages.read(request, Reading(known))
            request = messages.with_prompts(request, run.masked_prompt)
        self.request = replace(request, max_output_tokens=call.limit)

    async def wait(self, work: Awaitable[Result]) -> Result:
        return await self._call.wait(work)

    def saw(self, text: str) -> None:
        self._call.saw(text)

    def report(self, error: BaseException | None) -> None:
        self._call.used = _used(self.response)
        self._call.end(error)


def _used(response: ModelResponse | None) -> Used | None:
    """Counts that are missing are unknown, and not zero. What has no name is charged as output."""
    if not (response and (usage := response.usage)):
        return None
    if usage.total_tokens is None and None in (usage.input_tokens, usage.output_tokens):
        return None
    input_tokens = usage.input_tokens or 0
    return Used(
        input_tokens=input_tokens,
        output_tokens=max(usage.output_tokens or 0, (usage.total_tokens or 0) - input_tokens),
        cache_read_tokens=min(usage.cached_tokens or 0, input_tokens),
        model=response.model or "",
    )
