"""The options that a run is opened with."""

from collections.abc import Mapping
from typing import Literal, TypedDict
from uuid import uuid4

from msgspec.structs import asdict

from haltwire.wire.fields import Budget
from haltwire.wire.runs import NewRun

DEFAULT_DOLLARS = 5


class Terms(TypedDict, total=False):
    id: str | None
    """Under the same id a run is opened again, with what it has done. Its limits can only fall."""
    dollars: float | None
    """5 unless given. A child run has no limit of its own unless given, and its parent's holds."""
    tokens: int | None
    loops: int | None
    seconds: int | None
    policy: str
    metadata: Mapping[str, str]
    record: bool
    """Store the replies that come through the proxy, and replay them when it is opened again."""
    pool: bool
    follows: str
    approval_timeout: float | None
    """Seconds to wait for a person. By default, until the approval expires."""
    on_unreachable: Literal["refuse", "allow"]


def check(terms: Terms) -> None:
    """A misspelt limit, or one that came out as 0, would be no limit at all."""
    if unknown := terms.keys() - Terms.__annotations__.keys():
        known = ", ".join(Terms.__annotations__)
        raise TypeError(f"A run has no option {min(unknown)!r}. It has: {known}.")
    for name in Budget.__struct_fields__:
        limit = terms.get(name)
        if limit is not None and not (isinstance(limit, int | float) and 0 < limit < float("inf")):
            raise ValueError(f"`{name}` is {limit!r}. Give a number above 0, or leave it out.")
    if terms.get("on_unreachable", "refuse") not in ("refuse", "allow"):
        raise ValueError('`on_unreachable` must be "refuse" or "allow".')


def named_limits(terms: Terms) -> Budget:
    return Budget(
        tokens=terms.get("tokens") or 0,
        dollars=terms.get("dollars") or 0,
        loops=terms.get("loops") or 0,
        seconds=terms.get("seconds") or 0,
    )


def above(budget: Budget, most: Budget) -> list[str]:
    """The names of the limits that are looser than `most` says."""
    has = asdict(budget)
    return [name for name, limit in asdict(most).items() if limit and not 0 < has[name] <= limit]


def new_run(name: str, terms: Terms, parent_id: str) -> NewRun:
    budget = named_limits(terms)
    budget.dollars = budget.dollars or (0 if parent_id else DEFAULT_DOLLARS)
    return NewRun(
        name,
        budget,
        terms.get("policy", ""),
        dict(terms.get("metadata", {})),
        parent_id,
        record=terms.get("record", False),
        run_id=terms.get("id") or str(uuid4()),
        pool=terms.get("pool", False),
        follows=terms.get("follows", ""),
    )
