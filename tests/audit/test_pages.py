from haltwire.kernel.accounts import Budget, Ending
from haltwire.kernel.callers import OPERATOR, Caller
from haltwire.kernel.lifecycle import Cancel, Finish, OpenRun
from haltwire.runtime.reports import list_runs
from haltwire.wire.runs import RunSearch


def test_a_status_that_is_stored_or_worked_out_pages_in_one_order(office):
    for place in range(8):
        office.now_us = 1000 + place
        key = "ann" if place < 6 else "bob"
        office.write(OpenRun(f"r{place}", Caller(key), office.registry, Budget(seconds=1)))
        if place % 2:
            office.open(f"c{place}", parent_id=f"r{place}")
            office.write(Cancel(f"r{place}", OPERATOR))
    office.write(Finish("r0", OPERATOR, Ending.FAILED))

    def ids(caller, **search):
        return [run.id for run in list_runs(office.db, caller, RunSearch(**search), 10**9)]

    assert ids(OPERATOR, status="cancelled", limit=3) == ["r7", "c7", "r5"]
    assert ids(Caller("ann"), status="cancelled", limit=3, after="r5") == ["c5", "r3", "c3"]
    assert ids(Caller("ann"), status="halted") == ["r4", "r2"]
    assert ids(OPERATOR, status="failed", key="ann") == ["r0"]


def test_long_names_that_start_alike_are_told_apart(office):
    start = "".join(chr(0x20000 + 37 * place) for place in range(1000))
    for run in "ab":
        office.open(run, name=start + run)

    assert [run.id for run in list_runs(office.db, OPERATOR, RunSearch(name=f"{start}b"), 0)] == [
        "b"
    ]
