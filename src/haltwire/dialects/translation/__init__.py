"""Carry a call to a provider that speaks another format, and its reply back.

A direction has two halves. One rewrites the request as a `Call` of the provider's dialect, which
is what gets bounded, held and metered: money is read from the provider's own bytes. The other is
a `Translator`, which rewrites the reply before the tool gate or the client sees it.

A field that cannot be carried is refused by name. Long text is moved as the bytes that it came in.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from haltwire.dialects.call import Call
from haltwire.dialects.chat import Chat
from haltwire.dialects.decoding import UNREADABLE
from haltwire.dialects.messages import Messages
from haltwire.dialects.meter import Meter
from haltwire.dialects.translation.chat_from_converse import ChatFromConverse
from haltwire.dialects.translation.chat_to_converse import chat_to_converse
from haltwire.dialects.translation.chat_to_messages import ChatFromMessages, chat_to_messages
from haltwire.dialects.translation.fields import Target, refusal
from haltwire.dialects.translation.messages_from_chat import MessagesFromChat
from haltwire.dialects.translation.messages_to_chat import messages_to_chat
from haltwire.dialects.translation.translator import Translator
from haltwire.kernel.errors import Refused

__all__ = ["Target", "Translation", "Translator", "estimated_input", "translate"]

BYTES_PER_TOKEN = 4
TYPICAL_IMAGE_TOKENS = 1600


class Direction(NamedTuple):
    request: Callable[[bytes, Target], Call]
    reply: Callable[[Any, Meter], Translator]
    """Takes the client's call, and the meter of the provider's reply."""


DIRECTIONS: Mapping[tuple[type[Call], str], Direction] = {
    (Chat, "anthropic"): Direction(chat_to_messages, ChatFromMessages),
    (Chat, "bedrock"): Direction(chat_to_converse, ChatFromConverse),
    (Messages, "openai"): Direction(messages_to_chat, MessagesFromChat),
}
"""By the client's dialect and the provider's format."""


class Translation(NamedTuple):
    asked: Call
    sent: Call
    direction: Direction

    def translator(self, meter: Meter) -> Translator:
        return self.direction.reply(self.asked, meter)


def translate(call: Call, target: Target) -> Translation:
    """Raises `Refused`."""
    direction = DIRECTIONS.get((type(call), target.format))
    if direction is None:
        raise Refused(
            "unknown_provider",
            f"The model {call.model!r} goes to {target.provider}, and haltwire does not translate "
            f"{call.path} into that provider's format. Use {Chat.path}, or another model.",
        )
    try:
        return Translation(call, direction.request(call.body, target), direction)
    except UNREADABLE as error:
        raise refusal(error, target) from None


def estimated_input(call: Call) -> int:
    """For a client that asks for a count which the provider cannot give. It bounds nothing."""
    prompt = call.prompt
    return prompt.text_tokens // BYTES_PER_TOKEN + prompt.images * TYPICAL_IMAGE_TOKENS
