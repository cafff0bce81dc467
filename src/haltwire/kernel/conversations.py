"""What a run's next model call would carry, where the agent keeps its messages to itself.

Such an agent may show a tool's result to its model whatever it is told. So it is the next model
call that waits for a result's approval, or is refused for it.
"""

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import UNLIMITED
from haltwire.kernel.activities import unused_approvals
from haltwire.kernel.approvals import State
from haltwire.kernel.books import Books
from haltwire.kernel.commands import OnRun
from haltwire.kernel.periods import MICROS_PER_DAY

MAX_UNJUDGED = 1000
UNJUDGED = "It has not reached haltwire to be judged: it was too large, or was lost on the way."


class Conversation(Struct):
    id: str
    """The run's."""
    expires_us: int = 0
    newest: str = ""
    """Fingerprints of the newest user message, as it came and as it was masked."""
    unjudged: str = ""
    """The tool calls whose results are still to be judged."""
    approval_ids: str = ""
    """Those that results wait for. Like the two above, it has spaces between."""
    barred: str = ""
    """Why a result may never reach a model."""


class NoteNewest(OnRun):
    fingerprints: str

    def apply(self, books: Books) -> None:
        _keep(books, replace(conversation_of(books, self.run_id), newest=self.fingerprints))


class ExpectResult(OnRun):
    call_key: str

    def apply(self, books: Books) -> None:
        conversation = conversation_of(books, self.run_id)
        unjudged = [*conversation.unjudged.split(), self.call_key][:MAX_UNJUDGED]
        _keep(books, replace(conversation, unjudged=" ".join(unjudged)))


class NoteResult(OnRun):
    """A result has been judged. It is free to go unless it has an approval, or a bar."""

    call_key: str
    approval_id: str = ""
    why_barred: str = ""

    def apply(self, books: Books) -> None:
        conversation = replace(conversation_of(books, self.run_id))
        waiting = [approval.id for approval in unused_approvals(books, conversation.approval_ids)]
        conversation.approval_ids = " ".join(waiting + self.approval_id.split())
        conversation.barred = conversation.barred or self.why_barred
        unjudged = conversation.unjudged.split()
        conversation.unjudged = " ".join(key for key in unjudged if key != self.call_key)
        _keep(books, conversation)


def conversation_of(books: Books, run_id: str) -> Conversation:
    return books.get(Conversation, run_id) or Conversation(run_id)


def why_barred(books: Books, conversation: Conversation) -> str:
    if conversation.barred:
        return conversation.barred
    if any(a.state == State.DENIED for a in unused_approvals(books, conversation.approval_ids)):
        return "It was not approved."
    return UNJUDGED if conversation.unjudged else ""


def _keep(books: Books, conversation: Conversation) -> None:
    """What holds a run back lasts as long as the run."""
    holds_back = conversation.barred or conversation.unjudged or conversation.approval_ids
    expires_us = UNLIMITED if holds_back else books.now_us + MICROS_PER_DAY
    books.put(replace(conversation, expires_us=expires_us))
