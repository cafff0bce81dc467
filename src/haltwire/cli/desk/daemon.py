"""The desk at a daemon's API, where the key's role decides what can be seen and done."""

from urllib.parse import quote

from msgspec.structs import replace

from haltwire.cli.remote import Remote
from haltwire.cli.terminal import plain
from haltwire.kernel.errors import Refused
from haltwire.wire.approvals import Approval, Decision
from haltwire.wire.audit import Summary, SummarySearch
from haltwire.wire.keys import Key, KeyChange, NewKey, TeamStanding
from haltwire.wire.policies import Policy, Team
from haltwire.wire.receipts import Receipt
from haltwire.wire.runs import (
    Extension,
    Forgotten,
    LedgerEntry,
    Reason,
    Run,
    RunEnding,
    RunSearch,
    run_path,
)

RUNS_IN_A_PAGE = 1000


class DaemonDesk:
    def __init__(self, remote: Remote) -> None:
        self.url = remote.url
        self._request = remote.request
        self._search = remote.search

    def whole_id(self, text: str) -> str:
        try:
            return self.run(text if text.isprintable() else plain(text)).id
        except Refused as refused:
            if refused.code != "not_found":
                raise
            problem = f"There is no run {text!r} at {self.url}, or none that your key may see."
            raise Refused("not_found", f"{problem} A daemon needs the whole id.") from None

    def runs(self, search: RunSearch) -> list[Run]:
        found: list[Run] = []
        while wanted := min(search.limit - len(found), RUNS_IN_A_PAGE):
            rest = replace(search, limit=wanted, after=found[-1].id if found else "")
            found += (page := self._search(list[Run], "/v1/runs", rest))
            if len(page) < wanted:
                break
        return found

    def run(self, run_id: str) -> Run:
        return self._request(Run, run_path(run_id))

    def entries(self, run_id: str) -> list[LedgerEntry]:
        return self._request(list[LedgerEntry], run_path(run_id, "/ledger"))

    def receipt(self, run_id: str) -> Receipt:
        return self._request(Receipt, run_path(run_id, "/receipt"))

    def cancel(self, run_id: str, reason: str) -> Run:
        return self._request(Run, run_path(run_id, "/cancel"), Reason(reason))

    def finish(self, run_id: str, ending: RunEnding) -> Run:
        return self._request(Run, run_path(run_id, "/finish"), ending)

    def extend(self, run_id: str, more: Extension) -> Run:
        return self._request(Run, run_path(run_id, "/extend"), more)

    def forget(self, run_id: str) -> Forgotten:
        return self._request(Forgotten, run_path(run_id, "/recordings"), method="DELETE")

    def summary(self, search: SummarySearch) -> Summary:
        return self._search(Summary, "/v1/audit/summary", search)

    def approvals(self, status: str = "", id_prefix: str = "") -> list[Approval]:
        return self._search(
            list[Approval], "/v1/approvals", {"status": status, "idPrefix": id_prefix}
        )

    def decide(self, run_id: str, decision: Decision) -> None:
        self._request(Run, run_path(run_id, "/approve"), decision)

    def keys(self) -> list[Key]:
        return self._request(list[Key], "/v1/keys")

    def create_key(self, new: NewKey) -> Key:
        return self._request(Key, "/v1/keys", new)

    def change_key(self, name: str, change: KeyChange) -> Key:
        return self._request(Key, f"/v1/keys/{quote(name, safe='')}", change, "PATCH")

    def revoke_key(self, name: str) -> Key:
        return self._request(Key, f"/v1/keys/{quote(name, safe='')}", method="DELETE")

    def teams(self) -> list[TeamStanding]:
        return self._request(list[TeamStanding], "/v1/teams")

    def set_team(self, team: Team) -> TeamStanding:
        return self._request(TeamStanding, "/v1/teams", team)

    def policies(self) -> list[Policy]:
        return self._request(list[Policy], "/v1/policies")

    def delete_policy(self, name: str) -> None:
        self._request(Policy, f"/v1/policies/{quote(name, safe='')}", method="DELETE")
