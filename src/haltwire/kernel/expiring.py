"""The records that one request leaves for a later one, which may never come."""

from haltwire.kernel.activities import Activity
from haltwire.kernel.books import Books
from haltwire.kernel.commands import OnRun
from haltwire.kernel.conversations import Conversation
from haltwire.kernel.gating import HeldReply, KeptCalls
from haltwire.kernel.nonces import Nonce
from haltwire.kernel.parking import Parked
from haltwire.kernel.sightings import Sighting, Unclaimed

Expiring = Activity | Conversation | Nonce | HeldReply | KeptCalls | Parked | Sighting | Unclaimed


class Expire(OnRun):
    kind: type[Expiring]
    id: str

    def apply(self, books: Books) -> None:
        # Sightings come by the thousand, and a query for each would stall the calls in its batch.
        # Nor would it prove anything: any run of a key can renew one, under a lock of its own.
        if self.kind is Sighting or self._is_still_due(books):
            books.drop(self.kind, self.id)

    def _is_still_due(self, books: Books) -> bool:
        """It may have been written anew since it was found to be due."""
        record = books.get(self.kind, self.id)
        return record is not None and record.expires_us < books.now_us
