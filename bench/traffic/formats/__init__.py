"""The model wire formats, one module each: write a request, play the provider, read a reply."""

from bench.traffic.formats.chat import Chat
from bench.traffic.formats.converse import Converse
from bench.traffic.formats.embeddings import Embeddings
from bench.traffic.formats.format import Format, Served
from bench.traffic.formats.messages import Messages
from bench.traffic.formats.responses import Responses

CHAT, MESSAGES, RESPONSES, EMBEDDINGS = Chat(), Messages(), Responses(), Embeddings()
CONVERSE = Converse()

__all__ = ["CHAT", "CONVERSE", "EMBEDDINGS", "MESSAGES", "RESPONSES", "Format", "Served"]
