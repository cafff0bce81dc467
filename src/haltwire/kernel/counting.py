"""Running totals of what leaves no row to count, such as how long calls waited."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct, json

from haltwire.kernel.books import Books
from haltwire.kernel.commands import Rows

COUNTS = "haltwire:counts"


class Counts(Struct):
    """One row for all processes, so that each gives a scraper the same answer."""

    id: str = COUNTS
    totals_json: str = "{}"

    @property
    def totals(self) -> Counter[str]:
        return Counter(json.decode(self.totals_json, type=dict[str, int]))


class AddCounts(Struct):
    amounts: Mapping[str, int]

    def rows(self) -> Rows:
        return Rows(locks=(COUNTS,))

    def apply(self, books: Books) -> None:
        totals = (books.get(Counts, COUNTS) or Counts()).totals
        totals.update(self.amounts)
        books.put(Counts(COUNTS, json.encode(totals).decode()))
