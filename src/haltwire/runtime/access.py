"""Who is calling. Tokens are compared by their hashes, and never passed on."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from haltwire.kernel.accounts import UNLIMITED, Run
from haltwire.kernel.callers import Caller, Role
from haltwire.kernel.commands import IfCurrent
from haltwire.kernel.errors import Refused, Stale
from haltwire.kernel.lifecycle import IssueToken, OpenRun
from haltwire.kernel.registry import Key, Registry, RunToken
from haltwire.recent import Recent
from haltwire.runtime.roster import LOCAL, Roster, built_in_keys, read_roster
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import OUR_PREFIXES, digest_of, new_token
from haltwire.store.store import Store
from haltwire.store.tables import RUN_TOKENS
from haltwire.wire.secrets import RUN_PREFIX

PROVIDER_CREDENTIALS = ("Authorization", "X-Api-Key", "Api-Key")
REMEMBERED_RUN_TOKENS = 10_000
FORWARDING_HEADERS = ("X-Forwarded-For", "Forwarded")

AGENTS = frozenset({Role.AGENT, Role.OPERATOR})
APPROVERS = frozenset({Role.APPROVER, Role.OPERATOR})
OPERATORS = frozenset({Role.OPERATOR})
ANY_ROLE = frozenset(Role)

Credentials = tuple[tuple[str, str], ...]


class Visitor(Struct, frozen=True, gc=False):
    caller: Caller
    registry: Registry
    """The version under which it was let in."""
    credentials: Credentials = ()
    """The headers in which it sent a provider's credential of its own."""
    signer: Key | None = None
    """Its key, if that is good only with a signature."""


class Access:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._built_in = built_in_keys(settings)
        self._built_in_digests = {key.digest for key in self._built_in}
        self._roster: Roster | None = None
        self._run_tokens: Recent[RunToken] = Recent(
            UNLIMITED if settings.is_private else REMEMBERED_RUN_TOKENS
        )

    async def identify(
        self,
        headers: Mapping[str, str],
        roles: Collection[Role],
        *,
        from_memory: bool = False,
        checks_signature: bool = False,
    ) -> Visitor:
        """`headers` must match names in any letter case.

        `from_memory` is for a caller whose command checks the registry's version itself.
        `checks_signature` is for a door that holds the request to the visitor's `signer`.
        """
        digest, is_run_token, credentials = self._presented(headers)
        if is_run_token and not (self._run_tokens.get(digest) or self._settings.is_private):
            if token := await self._store.read(RUN_TOKENS.get, digest):
                self._run_tokens.put(digest, token)
        roster = self._roster if from_memory else None
        if roster is None or (caller := self._recognise(roster, digest)) is None:
            caller = self._recognise(roster := await self.roster(), digest)
        # A reverse proxy on this machine makes every remote caller look local.
        if caller is None or not (digest or _is_direct(headers)):
            # In a provider's header, a token of no known shape is likely a client's placeholder.
            has_key = digest or headers.get("X-Haltwire-Key")
            problem = "That key is not valid here" if has_key else "This haltwire needs a key"
            raise Refused(
                "unauthorized",
                f"{problem}. Send one from its operator as the API key, or in the header "
                "X-Haltwire-Key.",
            )
        if caller.role not in roles:
            raise Refused("forbidden", f"An {caller.role}'s key may not do that.")
        signer = key if (key := roster.by_digest.get(digest)) and key.public_key else None
        if signer and not checks_signature:
            problem = "This key is good only for signed requests in OpenBox's protocol."
            raise Refused("forbidden", f"{problem} Use another key here.")
        return Visitor(caller, roster.registry, credentials, signer)

    async def roster(self) -> Roster:
        """As the ledger has it now."""
        settings, built_in = self._settings, self._built_in
        self._roster = await self._store.read(read_roster, settings, built_in, self._roster)
        return self._roster

    async def working_key(self, name: str) -> Key:
        key = (await self.roster()).keys.get(name)
        if key is None or Role(key.role) not in AGENTS:
            problem = f"No `key` that can make calls is named {name!r}. See `haltwire keys list`."
            raise Refused("bad_request", problem)
        return key

    async def issue_run_token(self, caller: Caller, run: Run) -> str:
        key, token = await self.working_key(run.key), new_token(RUN_PREFIX)
        record = RunToken(digest_of(token), run.id, key.id, key.digest)
        await self._store.submit(IssueToken(run.id, caller, record))
        self._run_tokens.put(record.id, record)
        return token

    async def open_with_token(self, opening: OpenRun) -> tuple[str, list[Run]]:
        """Open a run of the caller's own key and make its token, in one commit and no read.

        Gives the run's family too.
        """
        id, caller, token = opening.run_id, opening.caller, new_token(RUN_PREFIX)
        if not (key := self._roster and self._roster.keys.get(caller.key)):
            raise Stale
        record = RunToken(digest_of(token), id, key.id, key.digest)
        commands = opening, IssueToken(id, caller, record)
        family = await self._store.submit(IfCurrent(opening.registry.version, commands))
        self._run_tokens.put(record.id, record)
        return token, family

    def _presented(self, headers: Mapping[str, str]) -> tuple[str, bool, Credentials]:
        """The hash of the haltwire token, if any; whether it is a run's; and what else was sent.

        A run's token wins over any other, since it is there to confine its holder.
        """
        ours, is_run_token, others = "", False, []
        for header in ("X-Haltwire-Key", *PROVIDER_CREDENTIALS):
            if value := headers.get(header):
                token = value[7:].strip() if value[:7].lower() == "bearer " else value
                digest = digest_of(token)
                if token.startswith(RUN_PREFIX) and not is_run_token:
                    ours, is_run_token = digest, True
                elif token.startswith(OUR_PREFIXES) or digest in self._built_in_digests:
                    ours = ours or digest
                elif header in PROVIDER_CREDENTIALS:
                    others.append((header, value))
        return ours, is_run_token, tuple(others)

    def _recognise(self, roster: Roster, digest: str) -> Caller | None:
        if caller := roster.callers.get(digest or LOCAL.digest):
            return caller
        token = self._run_tokens.get(digest)
        if token and (key := roster.keys.get(token.key)) and key.digest == token.key_digest:
            return Caller(key.id, Role.AGENT, token.run_id)
        return None


def _is_direct(headers: Mapping[str, str]) -> bool:
    return not any(map(headers.__contains__, FORWARDING_HEADERS))
