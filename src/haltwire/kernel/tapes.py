"""Recording a run's replies, and which of them a resumed attempt may be given.

A run that records has a *tape*, which the runs below it share. Each request that goes live is a
*take*, placed on the tape's own clock. In a later attempt a request is answered by the earliest
take of the same request that this attempt has not had yet. If there is none it goes live, and once
it has an answer the program may act on something that the tape never saw, so the tape is *cut*:

| The live request                      | Takes that are void from then on  |
|---------------------------------------|-----------------------------------|
| is new to the tape                    | all that have not been replayed   |
| failed before, and now has an answer  | those begun after that failure    |
| was in flight when its attempt ended  | none: no take depended on it      |

A request that arrives before that answer cannot depend on it, and is still replayed. That is what
lets parallel calls come in any order.
"""

from enum import StrEnum

from msgspec import Struct

from haltwire.kernel.accounts import UNLIMITED


class Form(StrEnum):
    PLAIN = "plain"
    STREAM = "stream"
    READ = "read"
    """A tool call with no side effect."""
    WRITE = "write"


class Fate(StrEnum):
    OPEN = "open"
    KEPT = "kept"
    FAILED = "failed"
    """It got an error, or nothing."""
    UNKEPT = "unkept"
    """It had an effect or gave the program something, but left no whole reply to store."""


class Tape(Struct):
    id: str
    """That of the highest run that records."""
    attempt: int = 1
    clock: int = 0
    horizon: int = 0
    """Takes of earlier attempts that began after this are void."""
    diverged_in: int = 1
    """The last attempt that cut the whole tape."""
    last_write: int = 0
    """When the latest side effect that this attempt has replayed began."""
    replies: int = 0
    size_bytes: int = 0
    replayed: int = 0
    """In this attempt."""
    too_large: int = 0

    def cut(self, horizon: int) -> None:
        self.horizon = min(self.horizon, horizon)
        if not horizon:
            self.diverged_in = self.attempt

    def offers(self, take: "Take") -> bool:
        return take.attempt < self.attempt and take.began <= self.horizon

    def has_overtaken(self, take: "Take") -> bool:
        """What a tool read before a side effect is no answer to a request that comes after it."""
        return take.form == Form.READ and take.ended < self.last_write

    def owed_cut(self, take: "Take") -> int:
        return take.horizon if self.diverged_in < take.attempt else UNLIMITED


class Take(Struct):
    id: str
    tape_id: str
    request_hash: str
    form: str
    holder: str
    """The process that made the call."""
    attempt: int
    """The last in which it was made or replayed."""
    fate: str = Fate.OPEN.value
    began: int = 0
    ended: int = UNLIMITED
    horizon: int = 0
    """Where its answer is to cut the tape, until it has."""
    size_bytes: int = 0

    @property
    def is_in_doubt(self) -> bool:
        """Whether a side effect may have taken place that no recorded reply tells of."""
        return self.form == Form.WRITE and self.fate in (Fate.OPEN, Fate.UNKEPT)


class Recorded(Struct):
    """A take's reply, encrypted under its request. It is apart so that it is written only once."""

    id: str
    sealed: str
