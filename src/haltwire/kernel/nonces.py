"""A signed request is taken once, whichever process it reaches."""

from msgspec import Struct

from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows


class Nonce(Struct):
    id: str
    request_id: str
    """Ours, so that a command that is applied twice does not take itself for a replay."""
    expires_us: int


class UseNonce(Struct):
    """Gives whether this request is the first to bear the nonce."""

    nonce: Nonce

    def rows(self) -> Rows:
        return Rows(locks=(self.nonce.id,))

    def apply(self, books: Books) -> bool:
        if earlier := books.get(Nonce, self.nonce.id):
            return earlier.request_id == self.nonce.request_id
        books.put(self.nonce)
        return True
