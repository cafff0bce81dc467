"""A LangChain chat model whose every call is held and settled."""

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator, Sequence
from contextlib import aclosing, closing
from functools import partial
from typing import Any, cast

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableBinding, RunnableParallel, RunnableSequence
from pydantic import Field, InstanceOf

from haltwire.adapters.governing import Governing
from haltwire.adapters.langchain.messages import Tally, read_messages, read_options
from haltwire.adapters.langchain.watch import ADDRESSES, MARK
from haltwire.adapters.reading import Reading
from haltwire.adapters.settings import LIMITS, Settings, lowered

Messages = list[BaseMessage]
Stop = list[str] | None


class GovernedChatModel(BaseChatModel):
    inner: InstanceOf[BaseChatModel]
    governing: InstanceOf[Governing] = Field(exclude=True)
    cache: bool = False
    """The inner model looks in the cache, and knows its own key."""
    metadata: dict[str, Any] | None = Field(default_factory=lambda: {MARK: True}, exclude=True)

    @property
    def _llm_type(self) -> str:
        return "haltwire"

    @property
    def model_name(self) -> str:
        names = (getattr(self.inner, name, None) for name in ("model_name", "model_id", "model"))
        return next((name for name in names if isinstance(name, str)), self.inner.get_name())

    def bind_tools(
        self, tools: Sequence[Any], **options: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        bound = self.inner.bind_tools(tools, **options)
        if isinstance(bound, RunnableBinding):
            return self.bind(**bound.kwargs)
        return self.model_copy(update={"inner": bound})

    def with_structured_output(self, schema: Any, **options: Any) -> Runnable[Any, Any]:
        """By the inner model's own method. LangChain's would make every schema a tool."""
        return self._in_place(self.inner.with_structured_output(schema, **options))

    def _in_place(self, chain: Runnable[Any, Any]) -> Runnable[Any, Any]:
        """A model that is not found in the chain is refused when it is called."""
        match chain:
            case RunnableSequence():
                return RunnableSequence(*map(self._in_place, chain.steps))
            case RunnableParallel():
                return RunnableParallel({k: self._in_place(v) for k, v in chain.steps__.items()})
            case RunnableBinding():
                return chain.model_copy(update={"bound": self._in_place(chain.bound)})
            case BaseChatModel():
                return self.model_copy(update={"inner": chain})
        return chain

    def _generate(
        self, messages: Messages, stop: Stop = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        with (request := _Request(self, messages, options)).call as call:
            model, sent = request.as_held()
            request.tally.add(reply := call.block(partial(model.invoke, stop=stop, **sent)))
            call.used = request.tally.used()
        return ChatResult(generations=[ChatGeneration(message=reply)])

    async def _agenerate(
        self, messages: Messages, stop: Stop = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        async with (request := _Request(self, messages, options)).call as call:
            model, sent = request.as_held()
            request.tally.add(reply := await call.wait(model.ainvoke(stop=stop, **sent)))
            call.used = request.tally.used()
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _stream(
        self, messages: Messages, stop: Stop = None, run_manager: Any = None, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        with (request := _Request(self, messages, options)).call as call:
            model, sent = request.as_held()
            chunks = cast(Generator[AIMessage], model.stream(stop=stop, **sent))
            with closing(chunks):
                while chunk := call.block(partial(next, chunks, None)):
                    yield request.passing(chunk)
            call.used = request.tally.used()

    async def _astream(
        self, messages: Messages, stop: Stop = None, run_manager: Any = None, **options: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        async with (request := _Request(self, messages, options)).call as call:
            model, sent = request.as_held()
            chunks = cast(AsyncGenerator[AIMessage], model.astream(stop=stop, **sent))
            async with aclosing(chunks):
                while chunk := await call.wait(anext(chunks, None)):
                    yield request.passing(chunk)
            call.used = request.tally.used()


class _Request:
    def __init__(
        self, governed: GovernedChatModel, messages: Messages, options: dict[str, Any]
    ) -> None:
        self._model, self._messages, self._options = governed.inner, messages, options
        self.tally = Tally()
        fields, reading = vars(self._model), Reading()
        settings = Settings({**fields, **options})
        read_messages(messages, reading)
        hosted = read_options({**fields.get("model_kwargs", {}), **options}, reading)
        self._hold = settings.hold(options.get("model") or governed.model_name, reading)
        address = next(filter(None, map(fields.get, ADDRESSES)), None)
        gate = governed.governing.gate
        self.call = gate.model_call(
            self._hold,
            address,
            hosted + settings.unbounded,
            settings.retries(fields.get("root_client")),
        )

    def as_held(self) -> tuple[BaseChatModel, dict[str, Any]]:
        """The model to call, and the arguments to call it with."""
        call, model, messages = self.call, self._model, self._messages
        fields, options, changes = vars(model), dict(self._options), {}
        if call.is_edited:
            messages = read_messages(messages, Reading(call.texts))
        if call.limit and call.limit != self._hold.limit:
            options |= (lower := lowered(options, call.limit))
            changes = lowered(fields, call.limit)
            if not (lower or changes):
                name = next(filter(fields.__contains__, LIMITS), None)
                (changes if name else options)[name or "max_tokens"] = call.limit
        if fields.get("stream_usage", True) is None:
            changes["stream_usage"] = True
        if call.headers and "default_headers" in fields:
            options["extra_headers"] = {**options.get("extra_headers", {}), **call.headers}
        # The caller's callbacks hear of this call from the outer model, and must not hear it twice.
        config = {"callbacks": [], "metadata": {MARK: True}}
        model = model.model_copy(update=changes) if changes else model
        return model, {"input": messages, "config": config, **options}

    def passing(self, piece: AIMessage) -> ChatGenerationChunk:
        if not isinstance(piece, AIMessageChunk):  # The model does not stream.
            piece = AIMessageChunk(**piece.model_dump(exclude={"type"}))
        self.tally.add(piece)
        arguments = "".join(call["args"] or "" for call in piece.tool_call_chunks)
        self.call.saw(f"{piece.content or ''}{arguments}")
        return ChatGenerationChunk(message=piece)
