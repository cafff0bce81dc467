"""The operator's desk on the ledger itself. It needs no daemon."""

from haltwire.cli.ledger import Ledger
from haltwire.kernel.accounts import Ending
from haltwire.kernel.approvals import Decide
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.configuring import DeletePolicy, RevokeKey
from haltwire.kernel.events import LEDGER_KINDS
from haltwire.kernel.lifecycle import Cancel, Finish
from haltwire.kernel.limits import Extend
from haltwire.kernel.registry import Key as StoredKey
from haltwire.runtime import keys, reports
from haltwire.runtime.audit.summary import summarise
from haltwire.runtime.database import wall_clock
from haltwire.runtime.recording.keeping import erasures
from haltwire.runtime.views import read_budget, show_approval, show_entry
from haltwire.store import listings, queries
from haltwire.store.tables import POLICIES, TEAMS
from haltwire.wire.approvals import Approval, Decision
from haltwire.wire.audit import Summary, SummarySearch
from haltwire.wire.keys import Key, KeyChange, NewKey, TeamStanding
from haltwire.wire.policies import Policy, Team
from haltwire.wire.receipts import Receipt
from haltwire.wire.runs import Extension, Forgotten, LedgerEntry, Run, RunEnding, RunSearch


class LedgerDesk:
    def __init__(self, ledger: Ledger) -> None:
        self.settings = ledger.settings
        self._ledger = ledger
        self._db = ledger.db

    def whole_id(self, text: str) -> str:
        return self._ledger.find_run(text).id

    def runs(self, search: RunSearch) -> list[Run]:
        return reports.list_runs(self._db, OPERATOR, search, wall_clock())

    def run(self, run_id: str) -> Run:
        return reports.report_run(self._db, OPERATOR, run_id, wall_clock())

    def entries(self, run_id: str) -> list[LedgerEntry]:
        events = queries.events(self._db, self._ledger.find_run(run_id), LEDGER_KINDS)
        return [show_entry(event) for event in events]

    def receipt(self, run_id: str) -> Receipt:
        from haltwire.runtime.receipt import make_receipt

        return make_receipt(self._db, self._ledger.find_run(run_id), wall_clock())

    def cancel(self, run_id: str, reason: str) -> Run:
        self._ledger.write(Cancel(run_id, OPERATOR, reason))
        return self.run(run_id)

    def finish(self, run_id: str, ending: RunEnding) -> Run:
        self._ledger.write(Finish(run_id, OPERATOR, Ending(ending.status), ending.reason))
        return self.run(run_id)

    def extend(self, run_id: str, more: Extension) -> Run:
        self._ledger.write(Extend(run_id, OPERATOR, read_budget(more), more.reason))
        return self.run(run_id)

    def forget(self, run_id: str) -> Forgotten:
        erased = sum(map(self._ledger.write, erasures(self._db, OPERATOR, run_id)))
        return Forgotten(erased, self._db.scrub())

    def summary(self, search: SummarySearch) -> Summary:
        return summarise(self._db, search)

    def approvals(self, status: str = "", id_prefix: str = "") -> list[Approval]:
        """Newest first. It uses no approval up."""
        self._ledger.writer.run_all(listings.due_lapses(self._db, wall_clock()))
        found: list[Approval] = []
        db, after = self._db, None
        while page := listings.approvals(db, OPERATOR, status, after=after, id_prefix=id_prefix):
            found += map(show_approval, page)
            after = page[-1]
        return found

    def decide(self, run_id: str, decision: Decision) -> None:
        approve, words = decision.decision == "approve", (decision.reason, decision.decided_by)
        self._ledger.write(Decide(run_id, decision.approval_id, approve, OPERATOR.name, *words))

    def keys(self) -> list[Key]:
        return keys.list_keys(self._db, self.settings, wall_clock())

    def create_key(self, new: NewKey) -> Key:
        self._store_from_file(new.team, new.policy)
        token, command = keys.create_key(OPERATOR, new)
        shown = self._show(self._ledger.write(command))
        shown.token = token
        return shown

    def change_key(self, name: str, change: KeyChange) -> Key:
        self._store_from_file(change.team or "", change.policy or "")
        return self._show(self._ledger.write(keys.change_key(OPERATOR, name, change)))

    def revoke_key(self, name: str) -> Key:
        return self._show(self._ledger.write(RevokeKey(OPERATOR, name)))

    def teams(self) -> list[TeamStanding]:
        return keys.list_teams(self._db, wall_clock())

    def set_team(self, team: Team) -> TeamStanding:
        from haltwire.runtime.policies.loading import put_team

        self._ledger.write(put_team(OPERATOR, team))
        return keys.show_team(self._db, team.name, wall_clock())

    def policies(self) -> list[Policy]:
        return reports.list_policies(self._db)

    def delete_policy(self, name: str) -> None:
        self._ledger.write(DeletePolicy(OPERATOR, name))

    def _show(self, key: StoredKey) -> Key:
        return keys.show_keys(self._db, [key], self.settings, wall_clock())[0]

    def _store_from_file(self, team: str, policy: str) -> None:
        """Take from the policy file what a key names and no daemon has loaded yet."""
        from haltwire.runtime.policies.loading import configured_file, put_policy, put_team

        write_all = self._ledger.writer.run_all
        if policy and not POLICIES.get(self._db, policy):
            bundles = configured_file(self.settings).policies
            write_all([put_policy(OPERATOR, each) for each in bundles if each.name == policy])
        if team and not TEAMS.get(self._db, team):
            teams = configured_file(self.settings).teams
            write_all([put_team(OPERATOR, each) for each in teams if each.name == team])
