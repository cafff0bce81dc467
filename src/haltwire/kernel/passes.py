"""What lets a browser into the console: a link that works once, and the session it begins."""

from msgspec import Struct
from msgspec.structs import replace

from haltwire.kernel.accounts import MICROS_PER_SECOND
from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows

LINK_S = 300
SESSION_S = 12 * 3600


class Pass(Struct):
    id: str
    """The SHA-256 of its token."""
    key_digest: str
    """It is good only for as long as this key's token is."""
    expires_us: int
    proof_digest: str = ""
    """Of a secret that a session's browser keeps apart from its cookies."""


class _OnPasses(Struct):
    def rows(self) -> Rows:
        return Rows(locks=("\0passes",))


class Grant(_OnPasses):
    id: str
    key_digest: str
    lasts_s: int

    def apply(self, books: Books) -> Pass:
        granted = Pass(self.id, self.key_digest, books.now_us + self.lasts_s * MICROS_PER_SECOND)
        books.put(granted)
        return granted


class Redeem(_OnPasses):
    """Trade a link for a session. Gives None if another has done so first."""

    link_id: str
    session_id: str

    def apply(self, books: Books) -> Pass | None:
        if (link := books.get(Pass, self.link_id)) is None:
            return books.get(Pass, self.session_id)  # Ours, if this is a retry.
        books.drop(Pass, link.id)
        return Grant(self.session_id, link.key_digest, SESSION_S).apply(books)


class Bind(_OnPasses):
    """Give a session its proof. The first one stands."""

    id: str
    proof_digest: str

    def apply(self, books: Books) -> None:
        if (session := books.get(Pass, self.id)) and not session.proof_digest:
            books.put(replace(session, proof_digest=self.proof_digest))


class Withdraw(_OnPasses):
    ids: list[str]

    def apply(self, books: Books) -> None:
        for id in self.ids:
            books.drop(Pass, id)
