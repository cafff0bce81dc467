"""One module for each model wire format. All are pure, and read replies as the bytes arrive.

A dialect is a subclass of `Call`, which bounds a request and edits its limit, and one of `Meter`,
which reads the reply. They decode only what bears on money; every other byte passes untouched.
"""

from haltwire.dialects.call import Call
from haltwire.dialects.chat import Chat
from haltwire.dialects.embeddings import Embeddings
from haltwire.dialects.messages import Messages
from haltwire.dialects.responses import Responses

DIALECTS: tuple[type[Call], ...] = (Chat, Responses, Embeddings, Messages)
