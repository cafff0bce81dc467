"""Sign browsers in and out. Links and sessions are in the ledger, so every daemon honours them.

Their tokens are not keys: `Access` knows none of them, so none opens the API or the proxy.
"""

from collections.abc import Collection

from msgspec import Struct

from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.passes import LINK_S, SESSION_S, Bind, Grant, Pass, Redeem, Withdraw
from haltwire.runtime.access import APPROVERS, Access, Visitor
from haltwire.runtime.tokens import TOKEN_PREFIX, digest_of, new_token
from haltwire.store.store import Store
from haltwire.store.tables import PASSES

LINK_PREFIX = f"{TOKEN_PREFIX}link_"
SESSION_PREFIX = f"{TOKEN_PREFIX}session_"
LINK_PATH = "/admin/enter"


class Session(Struct, frozen=True):
    visitor: Visitor
    proof_digest: str


def new_link(key_digest: str) -> tuple[str, Grant]:
    """The path that signs in as this key, and the command that makes it work."""
    token = new_token(LINK_PREFIX)
    return f"{LINK_PATH}?code={token}", Grant(digest_of(token), key_digest, LINK_S)


class Sessions:
    def __init__(self, access: Access, store: Store) -> None:
        self._access = access
        self._store = store

    async def link_for(self, visitor: Visitor) -> tuple[str, Pass]:
        roster = await self._access.roster()
        if roster.registry.version != visitor.registry.version:
            raise Stale  # Its name may be another key's by now.
        path, grant = new_link(roster.keys[visitor.caller.key].digest)
        return path, await self._store.submit(grant)

    async def check_link(self, link: str) -> None:
        if not await self._valid([link], LINK_PREFIX):
            raise _spent_link()

    async def begin_by_link(self, link: str) -> str:
        await self.check_link(link)
        token = await self._new_token()
        if await self._store.submit(Redeem(digest_of(link), digest_of(token))) is None:
            raise _spent_link()
        return token

    async def begin_by_key(self, typed: str) -> str:
        key = (await self._access.roster()).by_digest.get(digest_of(typed))
        if key is None:
            raise Refused("unauthorized", "That key is not valid here. Check it, or use a link.")
        if Role(key.role) not in APPROVERS:
            problem = "An agent's key cannot open the console."
            raise Refused("forbidden", f"{problem} Use an approver's or the operator's.")
        token = await self._new_token()
        await self._store.submit(Grant(digest_of(token), key.digest, SESSION_S))
        return token

    async def find(self, tokens: Collection[str]) -> dict[str, Session]:
        """By token, those that are good now."""
        return await self._valid(tokens, SESSION_PREFIX)

    async def bind(self, token: str, proof: str) -> None:
        await self._store.submit(Bind(digest_of(token), digest_of(proof)))

    async def end(self, tokens: Collection[str]) -> None:
        await self._store.submit(Withdraw([digest_of(token) for token in tokens]))

    async def _valid(self, tokens: Collection[str], prefix: str) -> dict[str, Session]:
        by_id = {digest_of(token): token for token in tokens if token.startswith(prefix)}
        if not by_id:
            return {}
        passes, roster = await self._store.read(PASSES.load, by_id), await self._access.roster()
        return {
            by_id[each.id]: Session(
                Visitor(Caller(key.id, Role(key.role)), roster.registry), each.proof_digest
            )
            for each in passes
            if each.expires_us > self._store.clock()
            and (key := roster.by_digest.get(each.key_digest))
        }

    async def _new_token(self) -> str:
        """Each sign-in also clears away the passes that have expired."""
        now_us = self._store.clock()
        if expired := await self._store.read(PASSES.select, "WHERE expires_us < ?", now_us):
            await self._store.submit(Withdraw([each.id for each in expired]))
        return new_token(SESSION_PREFIX)


def _spent_link() -> Refused:
    return Refused("unauthorized", "That link has been used, or has expired. Get a new one.")
