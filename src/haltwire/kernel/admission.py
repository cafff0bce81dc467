"""Whether a call may go, and with how much output: the heart of the hard cap."""

from collections.abc import Container, Sequence
from enum import IntEnum

from msgspec import Struct

from haltwire.kernel.accounts import UNLIMITED, Account, Bookmark, Halt, Period, Room
from haltwire.kernel.money import PICOS_PER_NANO, to_nanos

USEFUL_LIMIT = 256
"""Below this a reply is a truncated tool call or pure reasoning, so refusing is kinder."""
ROOMY_LIMIT = 16_384
"""Enough for nearly any reply. A call waits for this much rather than take less."""
RESPECTED_LIMIT = 32_768
"""A limit up to this that the client chose is taken as meant, and left alone if it fits."""


class Slack(IntEnum):
    """How the caller could still tighten an input bound."""

    NONE = 0
    COSTLY = 1
    """By a round trip to the provider: worth it only if a roomy limit does not fit."""
    CHEAP = 2
    """From memory: worth it before any cut at all."""


class Ask(Struct, gc=False, kw_only=True):
    """A call's worst case, as a function of the output limit that it is given."""

    input_tokens: int
    input_nanos: int
    output_picos: int
    """The price of one token of limit, over all copies."""
    copies: int = 1
    """How many times the limit can be spent: one per choice, none for an embedding."""
    wanted: int
    """The client's limit, or the model's maximum if it sent none."""
    chosen: bool = False
    """Whether the request stays within `wanted` without being edited."""
    most_accepted: int = UNLIMITED
    floor: int = USEFUL_LIMIT
    uses: int = 0
    """Hosted-tool uses wanted. The first is part of the input; the rest are optional."""
    use_tokens: int = 0
    use_nanos: int = 0
    slack: Slack = Slack.NONE
    final: bool = True
    """False while the caller has a last resort, so that a shortfall halts nothing yet."""

    @property
    def costs_nothing(self) -> bool:
        return not (self.input_nanos or self.output_picos)

    def limit_within(self, room: Room) -> int:
        """The largest output limit that `room` pays for; -1 if the input alone is too much."""
        nanos, tokens = room.nanos - self.input_nanos, room.tokens - self.input_tokens
        if nanos < 0 or tokens < 0:
            return -1
        by_nanos = nanos * PICOS_PER_NANO // self.output_picos if self.output_picos else UNLIMITED
        by_tokens = tokens // self.copies if self.copies else UNLIMITED
        return by_nanos if by_nanos < by_tokens else by_tokens

    def worst_case(self, limit: int) -> Room:
        return Room(
            self.input_nanos + to_nanos(limit * self.output_picos),
            self.input_tokens + limit * self.copies,
        )


class Allowance(Struct, frozen=True, gc=False):
    limit: int
    imposed: bool
    """Whether the request must be edited to carry `limit`."""
    uses: int = 0


class Tighten(Struct, frozen=True, gc=False):
    """Ask again with a better input bound."""

    bookmark: Bookmark = Bookmark()


class Wait(Struct, frozen=True, gc=False):
    account_id: str


class Shortfall(Struct, frozen=True, gc=False):
    """Even the least useful form of the call is more than an account has left."""

    account_id: str
    reason: Halt
    """DOLLARS or TOKENS, which is also the unit of the three amounts."""
    needed: int
    unspent: int
    limit: int
    of_period: bool = False

    @property
    def nearly_spent(self) -> bool:
        """Only then does a run halt, so that one oversized call does not stop its siblings."""
        return self.unspent * 4 <= self.limit


def decide(
    ask: Ask, accounts: Sequence[Account], queued: Container[str] = ()
) -> Allowance | Tighten | Wait | Shortfall:
    """Judge a call that every one of `accounts` must afford.

    `queued` names the accounts on which an earlier call is already waiting.
    """
    costs = not ask.costs_nothing
    paying = [a for a in accounts if a.limit_tokens or (a.limit_nanos and costs)]
    if not paying:
        return Allowance(ask.wanted, imposed=False, uses=ask.uses)

    most = min(ask.wanted, ask.most_accepted)
    floor = min(ask.floor, most)
    roomy = min(ROOMY_LIMIT, most)
    fits = UNLIMITED
    wait: Wait | None = None
    for account in paying:
        fits_here = ask.limit_within(account.free())
        is_only_held = False
        if fits_here < roomy:
            if ask.slack:
                return Tighten()
            fits_once_settled = ask.limit_within(account.unspent())
            if fits_once_settled < floor:
                return _shortfall(ask, floor, account)
            is_only_held = fits_once_settled > fits_here
        if is_only_held or account.id in queued:
            wait = wait or Wait(account.id)
        fits = min(fits, fits_here)
    if wait:
        return wait

    limit = _share(ask, fits, roomy)
    if limit < ask.wanted:
        if ask.slack is Slack.CHEAP:
            return Tighten()
        limit = min(limit, most)
    imposed = bool(ask.copies) and (limit < ask.wanted or not ask.chosen)
    return Allowance(limit, imposed, _uses(ask, limit, paying) if ask.uses else 0)


def _share(ask: Ask, fits: int, roomy: int) -> int:
    """A quarter of what fits, so that siblings get theirs; in powers of two, so it seldom moves."""
    if fits < roomy:
        return fits
    if ask.chosen and ask.wanted <= min(RESPECTED_LIMIT, fits):
        return ask.wanted
    return min(max(power_of_two_within(fits // 4), roomy), ask.wanted)


def _uses(ask: Ask, limit: int, accounts: Sequence[Account]) -> int:
    """Further uses get a quarter of what the call leaves free, for the same reason."""
    held = ask.worst_case(limit)
    further = ask.uses - 1
    for account in accounts:
        free = account.free()
        further = min(
            further,
            (free.nanos - held.nanos) // 4 // max(ask.use_nanos, 1),
            (free.tokens - held.tokens) // 4 // max(ask.use_tokens, 1),
        )
    return 1 + further


def _shortfall(ask: Ask, floor: int, account: Account) -> Shortfall:
    needed, unspent = ask.worst_case(floor), account.unspent()
    if needed.nanos > unspent.nanos:
        amounts = needed.nanos, unspent.nanos, account.limit_nanos
        return Shortfall(account.id, Halt.DOLLARS, *amounts, isinstance(account, Period))
    return Shortfall(account.id, Halt.TOKENS, needed.tokens, unspent.tokens, account.limit_tokens)


def power_of_two_within(number: int) -> int:
    return (1 << number.bit_length()) >> 1
