"""The tool gate: hold back the calls in a model's reply until each has been decided.

```python
gate = GATES[type(call)]()        # One for each reply. Embeddings have none.

gate.read(body)                   # A plain reply.
send(gate.release([decide(call) for call in gate.calls]))

send(gate.feed(whole_events))     # A stream, again and again, then `finish()` when it closes.
if gate.calls:                    # Empty until the reply has ended, and again once released.
    send(gate.keepalive())        # As often as needed while a person decides.
    send(gate.release([decide(call) for call in gate.calls]))
```

A decision is `Allow()`, `Allow(arguments)` or `Block(reason)`. A call marked `unreadable` cannot
be judged, so block it. Whatever could hide a call and cannot be read raises `Refused`, after which
nothing more of that reply may be sent.

Allowed calls go out as they came, unless clients could build different calls from their events.
Those are written again from what was judged.

For requests, `results_in`, `edit_results` and `repeats` deal with what tools returned, and `mend`
makes a Responses request acceptable to a provider that remembers a call which the client never saw.
"""

from collections.abc import Mapping

from haltwire.dialects.call import Call
from haltwire.dialects.chat import Chat
from haltwire.dialects.gates.calls import Allow, Block, Decision, ToolCall
from haltwire.dialects.gates.chat import ChatGate
from haltwire.dialects.gates.gate import MAX_HELD_BYTES, Gate
from haltwire.dialects.gates.mending import mend
from haltwire.dialects.gates.messages import MessagesGate
from haltwire.dialects.gates.responses import ResponsesGate
from haltwire.dialects.gates.results import edit_results, results_in
from haltwire.dialects.gates.rounds import repeats
from haltwire.dialects.messages import Messages
from haltwire.dialects.responses import Responses

GATES: Mapping[type[Call], type[Gate]] = {
    Chat: ChatGate,
    Responses: ResponsesGate,
    Messages: MessagesGate,
}

__all__ = [
    "GATES",
    "MAX_HELD_BYTES",
    "Allow",
    "Block",
    "Decision",
    "Gate",
    "ToolCall",
    "edit_results",
    "mend",
    "repeats",
    "results_in",
]
