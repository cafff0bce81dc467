"""The operator's commands: keys, teams, policies and the global stop.

Each change is an event on one run that is kept for the purpose, and whose lock puts them in order.
"""

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from haltwire.kernel.accounts import OPERATOR_RECORD, Ending, Run
from haltwire.kernel.books import Books
from haltwire.kernel.callers import OPERATOR, Caller
from haltwire.kernel.commands import Rows
from haltwire.kernel.errors import Refused
from haltwire.kernel.events import Kind
from haltwire.kernel.registry import Key, StoredPolicy, Team

BUILT_IN_KEYS = ("operator", "api", "local")
RESERVED_NAMES = (*BUILT_IN_KEYS, "haltwire", "policy")
"""The last two sign the denials that no person made."""


class _Change(Struct):
    caller: Caller

    def rows(self) -> Rows:
        return Rows((OPERATOR_RECORD,))

    def _record(self, books: Books, change: str, **detail: object) -> None:
        record = books.runs.get(OPERATOR_RECORD) or books.open(
            Run(OPERATOR_RECORD, key=OPERATOR.key, name="operator", ending=Ending.COMPLETED.value)
        )
        books.note(record, Kind.CONFIGURED, {"change": change, "by": self.caller.name, **detail})
        books.control = replace(books.control, version=books.control.version + 1)

    def _save_key(self, books: Books, change: str, key: Key) -> Key:
        if key.policy and not key.revoked_us and not books.get(StoredPolicy, key.policy):
            problem = f"No `policy` is named {key.policy!r}. Store it first, or check the name."
            raise Refused("unknown_policy", problem)
        books.put(key)
        self._record(
            books, change, key={k: v for k, v in to_builtins(key).items() if k != "digest"}
        )
        return key


class CreateKey(_Change):
    """The name of a revoked key can be used again, and takes over its runs and its spending."""

    key: Key

    def apply(self, books: Books) -> Key:
        name = self.key.id
        if name.lower() in RESERVED_NAMES:
            raise Refused("bad_request", f"The `name` {name!r} is haltwire's own. Choose another.")
        if (existing := books.get(Key, name)) and not existing.revoked_us:
            problem = f"A key is named {name!r} already. Choose another `name`, or revoke that one."
            raise Refused("already_exists", problem)
        return self._save_key(books, "key_created", replace(self.key, created_us=books.now_us))


class ChangeKey(_Change):
    name: str
    changes: dict[str, object]

    def apply(self, books: Books) -> Key:
        key = _key(books, self.name)
        changed = replace(key, **self.changes)
        return key if changed == key else self._save_key(books, "key_changed", changed)


class RevokeKey(_Change):
    name: str

    def apply(self, books: Books) -> Key:
        key = _key(books, self.name)
        if key.revoked_us:
            return key
        return self._save_key(books, "key_revoked", replace(key, revoked_us=books.now_us))


class PutTeam(_Change):
    team: Team

    def apply(self, books: Books) -> Team:
        if books.get(Team, self.team.id) != self.team:
            books.put(self.team)
            self._record(books, "team_set", team=self.team)
        return self.team


class PutPolicy(_Change):
    name: str
    spec_json: str

    def apply(self, books: Books) -> StoredPolicy:
        old = books.get(StoredPolicy, self.name)
        if old and old.spec_json == self.spec_json:
            return old
        created_us = old.created_us if old else books.now_us
        books.put(policy := StoredPolicy(self.name, self.spec_json, created_us, books.now_us))
        self._record(books, "policy_set", name=self.name, spec_json=self.spec_json)
        return policy


class DeletePolicy(_Change):
    """Keys and runs that still name it are refused from then on, not set free."""

    name: str

    def apply(self, books: Books) -> StoredPolicy:
        if (policy := books.get(StoredPolicy, self.name)) is None:
            raise no_such_policy(self.name)
        books.drop(StoredPolicy, self.name)
        self._record(books, "policy_deleted", name=self.name)
        return policy


class SetStop(_Change):
    """Stop every run, or let them go on. Gives the time since which they are stopped, or 0."""

    stopped: bool
    reason: str = ""

    def apply(self, books: Books) -> int:
        if self.stopped != bool(books.control.stopped_us):
            self._record(books, "stopped" if self.stopped else "unstopped", reason=self.reason)
            books.control = replace(books.control, stopped_us=books.now_us * self.stopped)
            books.signalled = True
        return books.control.stopped_us


def no_such_policy(name: str) -> Refused:
    return Refused("not_found", f"No policy is named {name[:256]!r}. Check the name.")


def _key(books: Books, name: str) -> Key:
    if key := books.get(Key, name):
        return key
    if name in BUILT_IN_KEYS:
        raise Refused("bad_request", f"The key {name!r} comes from the settings. Change it there.")
    raise Refused("not_found", f"No key is named {name[:256]!r}. See `haltwire keys list`.")
