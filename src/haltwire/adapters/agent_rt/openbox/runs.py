"""A run and its rows as OpenBox's events. Only the latest user text is judged and masked."""

from contextlib import AbstractContextManager
from secrets import token_hex
from uuid import uuid4

from agent_rt import ModelProvider, ModelRequest, ToolCall
from openbox_core.contracts.events import EventType
from openbox_core.contracts.results import EvaluationResult
from openbox_core.errors import GovernanceHaltError, GuardrailsValidationError
from openbox_core.serialization import to_json_safe

from haltwire.adapters.agent_rt import messages
from haltwire.adapters.agent_rt.openbox.channel import Channel
from haltwire.adapters.agent_rt.openbox.payloads import (
    described,
    masked_prompt,
    redaction_in,
    summary,
)
from haltwire.adapters.agent_rt.openbox.sending import MODEL_CALL, Activity, Sender
from haltwire.adapters.agent_rt.rows import ModelRow, ToolRow
from haltwire.adapters.agent_rt.runs import RunState


class OpenBoxRun(RunState):
    pre_screen: EvaluationResult | None

    def __init__(self, channel: Channel) -> None:
        queue = channel.options.task_queue
        super().__init__(channel, f"{queue}-{token_hex(8)}", f"{queue}-run-{token_hex(8)}")
        self.options = channel.options
        self.maskings = channel.maskings
        self.sender = Sender(channel, self)
        self.masked: dict[str, str] = {}
        """The loop's history stays raw, so each masking is applied to every later request too."""
        self._screening: Activity | None = None
        self._screened_model = ""

    async def begin(self, prompt: str, model: str) -> None:
        if self.options.send_run_start_event:
            self.sender.report(EventType.WORKFLOW_STARTED)
        if not prompt:
            return
        signal = {"signal_name": "user_prompt", "signal_args": [prompt], "llm_model": model or None}
        await self.sender.caught_up()
        await self.sender.check(EventType.SIGNAL_RECEIVED, **signal)
        screening = self.model_activity(f"{self.run_id}-pre")
        try:
            verdict = await screening.start([{"prompt": prompt}], llm_model=model or None)
            self.note_masking(verdict, prompt)
        except BaseException as error:
            screening.complete(error, status="unused")
            raise
        self.pre_screen, self.pre_screen_prompt = verdict, prompt
        self._screening, self._screened_model = screening, model

    def model_row(self, provider: ModelProvider, request: ModelRequest) -> ModelRow:
        return _ModelRow(self, provider, request)

    def tool_row(self, call: ToolCall, side_effect: str | None) -> ToolRow:
        return _ToolRow(self, call, side_effect)

    async def finish(self, error: BaseException | None) -> None:
        self._drop_screening()
        await self.sender.sent()
        if not self.options.send_run_end_event:
            return
        if error:
            self.sender.report(EventType.WORKFLOW_FAILED, error=described(error))
        else:
            ending = {"status": "completed", "workflow_output": self.output}
            self.sender.report(EventType.WORKFLOW_COMPLETED, **ending)
        await self.sender.sent()

    def is_halt(self, error: Exception) -> bool:
        return isinstance(error, GovernanceHaltError)

    def model_activity(self, id: str) -> Activity:
        return Activity(self.sender, id, MODEL_CALL, self.options.send_llm_end_event)

    def note_masking(self, verdict: EvaluationResult, prompt: str) -> None:
        if (allowed := masked_prompt(verdict, prompt)) != prompt:
            self.masked[prompt] = allowed
            self.maskings.add(prompt, allowed)

    async def take_screening(self, prompt: str, model: str) -> Activity | None:
        """The pre-screen, if it stands for this call. Either way, no later call can have it."""
        await self.sender.caught_up()
        is_same = prompt == self.pre_screen_prompt and self._screened_model in ("", model)
        is_outdated = self.sender.has_objection or self.sender.unjudged_tools
        if not (self._screening and is_same) or is_outdated:
            self._drop_screening()
            return None
        screening, self._screening, self.pre_screen_used = self._screening, None, True
        return screening

    def _drop_screening(self) -> None:
        if self._screening:
            self._screening.complete(None, status="unused")
        self._screening = None


class _ModelRow(ModelRow):
    def __init__(self, run: OpenBoxRun, provider: ModelProvider, request: ModelRequest) -> None:
        self.request = request
        self._run = run
        self._model = messages.model_of(provider, request)
        self._provider = provider.name
        self._activity = run.model_activity(str(uuid4()))

    async def check(self) -> None:
        run, request = self._run, self.request
        prompt = messages.prompt_in(request.messages)
        if screening := await run.take_screening(prompt, self._model):
            self._activity = screening
        else:
            verdict = await self._activity.start(
                [{"prompt": prompt}],
                llm_model=self._model or None,
                llm_provider=self._provider,
                max_output_tokens=request.max_output_tokens,
                unjudged_tools=sorted(run.sender.unjudged_tools) or None,
            )
            run.note_masking(verdict, prompt)
            if verdict.fallback_used and (first := run.pre_screen_prompt) in run.masked:
                # The loop may have reworded it, and nobody has seen the new words.
                if prompt not in run.masked and not messages.has_prompt(request, first or ""):
                    raise GuardrailsValidationError([messages.UNMASKABLE])
        earlier = run.maskings.among(messages.user_texts(request.messages)[:-1])
        self.request = messages.with_prompts(request, earlier | run.masked)

    def report(self, error: BaseException | None) -> None:
        result = self.response and summary(self.response, self._model, self._provider)
        has_no_reply = result is None and error is None
        self._activity.complete(error, result=result, status="failed" if has_no_reply else None)

    def bound(self) -> AbstractContextManager[object]:
        return self._activity.bound()


class _ToolRow(ToolRow):
    def __init__(self, run: OpenBoxRun, call: ToolCall, side_effect: str | None) -> None:
        about = {"tool_type": run.options.tool_type_map.get(call.name), "side_effect": side_effect}
        marker = {"__openbox": {name: text for name, text in about.items() if text}}
        self._input: list[object] = [dict(call.arguments), marker]
        is_reported = run.options.send_tool_end_event
        self._activity = Activity(run.sender, str(uuid4()), call.name, is_reported)

    async def check(self) -> None:
        redaction = redaction_in(await self._activity.start(self._input))
        if redaction is not None:
            sent = to_json_safe(self._input, exclude_none=False)
            if redaction not in (sent, sent[:1], sent[0]):
                raise GuardrailsValidationError(["A tool's arguments cannot be masked."])

    def report(self, error: BaseException | None) -> None:
        self._activity.complete(error, result=self.result)

    def bound(self) -> AbstractContextManager[object]:
        return self._activity.bound()
