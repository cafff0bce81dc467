"""What the API and the command line both read. Each function is one store query."""

from msgspec import UNSET

from haltwire.kernel.accounts import Run
from haltwire.kernel.approvals import State
from haltwire.kernel.books import owned
from haltwire.kernel.callers import OPERATOR, Caller
from haltwire.kernel.errors import Refused
from haltwire.kernel.keeping import Checkpoint, checkpoint_id
from haltwire.kernel.standing import Status
from haltwire.runtime.views import (
    followed_in,
    read_moment,
    show_approval,
    show_checkpoint,
    show_policy,
    show_run,
    show_tape,
)
from haltwire.store import listings, queries, takes
from haltwire.store.connection import Connection
from haltwire.store.tables import CHECKPOINTS, POLICIES
from haltwire.wire import runs as wire
from haltwire.wire.policies import Policy

SIFTED_AT_ONCE = 500


def find_run(db: Connection, caller: Caller, run_id: str) -> Run:
    return owned(queries.run(db, run_id), caller, run_id)


def report_run(db: Connection, caller: Caller, run_id: str, now_us: int) -> wire.Run:
    shown = show_alone(db, find_run(db, caller, run_id), now_us)
    if shown.status == Status.WAITING:
        for newest in listings.approvals(db, OPERATOR, State.PENDING, run_id, limit=1):
            shown.pending_approval = show_approval(newest)
    return shown


def show_alone(db: Connection, run: Run, now_us: int) -> wire.Run:
    """With what listings leave out, since each takes a read of its own."""
    (shown,) = _shown(db, [run], now_us)
    if run.tape_id:
        shown.recording = show_tape(takes.tape(db, run.tape_id))
    for opened in queries.event_page(db, run, 0, limit=1):
        shown.follows = followed_in(opened) or UNSET
    return shown


def list_runs(
    db: Connection, caller: Caller, search: wire.RunSearch, now_us: int, text: str = ""
) -> list[wire.Run]:
    wanted = listings.RunFilter(
        status=Status(search.status) if search.status else None,
        name=search.name,
        key=search.key,
        parent_id=search.parent_id,
        since_us=read_moment(search.since, "since"),
        until_us=read_moment(search.until, "until"),
        text=text,
    )
    after = queries.run(db, search.after) if search.after else None
    if search.after and not (after and caller.owns(after)):
        raise Refused("bad_request", "`after` must be the id of the last run on the page before.")
    found: list[wire.Run] = []
    size = search.limit
    while len(found) < search.limit and (page := listings.runs(db, caller, wanted, after, size)):
        found += [run for run in _shown(db, page, now_us) if search.status in (None, run.status)]
        after, size = page[-1], SIFTED_AT_ONCE
    return found[: search.limit]


def latest_checkpoint(db: Connection, caller: Caller, run_id: str) -> wire.Checkpoint | None:
    """The last one saved. A run that has saved none, but has been charged, has an empty one."""
    run = find_run(db, caller, run_id)
    saved = CHECKPOINTS.get(db, checkpoint_id(run.id, run.checkpoint_seq))
    if saved is None and (run.input_tokens or run.output_tokens):
        usage = run.loops, run.input_tokens, run.output_tokens, run.spent_nanos
        saved = Checkpoint("", run.id, "", *usage, "{}", run.updated_us)
    return show_checkpoint(saved) if saved else None


def list_policies(db: Connection) -> list[Policy]:
    return [show_policy(each) for each in POLICIES.select(db, "ORDER BY created_us DESC, id")]


def _shown(db: Connection, runs: list[Run], now_us: int) -> list[wire.Run]:
    stopped = bool(queries.control(db).stopped_us)
    families = queries.families_of(db, runs).values()
    return [show_run(family, now_us, all_stopped=stopped) for family in families]
