"""The model wire formats, one module each: write a request, play the provider, read a reply."""

from bench.formats.chat import Chat
from bench.formats.format import Answer, Format
from bench.formats.messages import Messages
from bench.formats.responses import Responses

CHAT, MESSAGES, RESPONSES = Chat(), Messages(), Responses()
FORMATS: tuple[Format, ...] = (CHAT, MESSAGES, RESPONSES)

__all__ = ["CHAT", "FORMATS", "MESSAGES", "RESPONSES", "Answer", "Format"]
