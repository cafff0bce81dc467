"""AWS Bedrock's Converse: the request. Only a translation makes one, so no route serves it."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from msgspec import UNSET, Raw, Struct, json

from haltwire.dialects.call import Call, Limit, Request
from haltwire.dialects.converse_meter import ConverseMeter
from haltwire.dialects.decoding import fields_of
from haltwire.dialects.messages import TOOL_TOKENS
from haltwire.dialects.meter import Meter
from haltwire.dialects.prompt import NO_VALUE, Prompt


class _Block(Struct, rename="camel", gc=False):
    image: Raw = NO_VALUE
    document: Raw = NO_VALUE
    cache_point: Any = None
    tool_result: "_Turn | None" = None


class _Turn(Struct, gc=False):
    content: list[_Block]


class _Tools(Struct, gc=False):
    tools: list[_Block]


class _Inference(Struct, rename="camel", gc=False):
    max_tokens: Limit = UNSET


class _Body(Struct, rename="camel", gc=False):
    messages: list[_Turn]
    system: tuple[_Block, ...] = ()
    tool_config: _Tools | None = None
    inference_config: _Inference | None = None
    output_config: dict[str, Raw] = {}


class _Request(Request):
    max_tokens: Limit = UNSET


_BODY = json.Decoder(_Body)
_TURN = json.Decoder(_Turn)


class Converse(Call):
    """The model, and whether to stream, are in the address and not in the body."""

    path = "/converse"
    format = "bedrock"
    conversation_field = "messages"
    limit_fields = ("max_tokens",)
    streams: ClassVar[bool] = False

    def __init__(self, body: bytes, model: str) -> None:
        self.model = model
        super().__init__(body)
        # What a model writes when it is given no limit is not the same for all, or published.
        self.needs_limit = self.limit is None

    def _read(self, body: bytes) -> _Request:
        request, prompt = _BODY.decode(body), self.prompt
        tools = request.tool_config.tools if request.tool_config else []
        _weigh(prompt, (*request.system, *tools))
        _weigh(prompt, (block for turn in request.messages for block in turn.content))
        if tools or "textFormat" in request.output_config:
            self.tool_tokens = TOOL_TOKENS
        if "anthropic." not in self.model:  # Other makers' models can write the cache unasked.
            prompt.mark_cache(None)
        if ":prompt/" in self.model:
            prompt.refer()
        limit = (request.inference_config or _Inference()).max_tokens
        return _Request(self.model, self.streams, max_tokens=limit)

    def weigh_turn(self, prompt: Prompt, turn: Raw) -> None:
        _weigh(prompt, _TURN.decode(turn).content)

    def _with(self, changes: Mapping[str, object]) -> bytes:
        fields = fields_of(self.body)
        given = json.decode(fields.get("inferenceConfig", b"{}"))
        inference = given | {"maxTokens": changes["max_tokens"]}
        return json.encode({**fields, "inferenceConfig": inference})

    @staticmethod
    def error(status: int, code: str, message: str) -> dict[str, Any]:
        return {"message": message}

    def meter(self) -> Meter:
        return ConverseMeter()


class ConverseStream(Converse):
    path = "/converse-stream"
    streams = True


def _weigh(prompt: Prompt, blocks: Iterable[_Block]) -> None:
    for block in blocks:
        if block.image:
            prompt.images += 1
            prompt.text_tokens -= len(block.image)
        elif block.document:
            prompt.opaque = True
        elif block.cache_point:
            prompt.mark_cache(block.cache_point)
        elif block.tool_result:
            _weigh(prompt, block.tool_result.content)
