"""What `runs resume` prints. Nothing needs resuming: an agent goes on by using the run's id."""

import shlex

from haltwire.cli.terminal import plain
from haltwire.kernel.accounts import MICROS_PER_SECOND, Ending, Halt, Run
from haltwire.kernel.money import format_usd
from haltwire.kernel.standing import WHY_STOPPED
from haltwire.wire import runs as wire

GRACE_S = 5
"""After a halt, how long a wrapped program has to show the refusal and to leave by itself."""

_MORE: dict[str, str] = {
    Halt.DOLLARS: " --dollars N",
    Halt.TOKENS: " --tokens N",
    Halt.LOOPS: " --loops N",
    Halt.TIME: " --seconds N",
}


def print_prospects(
    run: Run, shown: wire.Run, checkpoint: wire.Checkpoint | None, now_us: int
) -> None:
    why = f": {WHY_STOPPED[shown.halt_reason]}" if shown.halt_reason else ""
    print(f"Run {run.id} is {shown.status}{why}.")
    for label, show, used, limit in (
        ("dollars", format_usd, run.spent_nanos + run.held_nanos, run.limit_nanos),
        ("tokens", "{:,}".format, shown.usage.tokens, run.limit_tokens),
        ("loops", "{:,}".format, run.loops, run.limit_loops),
        (
            "seconds",
            "{:,}".format,
            (now_us - run.created_us) // MICROS_PER_SECOND,
            run.limit_seconds,
        ),
    ):
        left = f" of {show(limit)}, {show(max(limit - used, 0))} left" if limit else ", no limit"
        print(f"  {label:<8} {show(used)}{left}")
    if checkpoint:
        name = f" {checkpoint.name!r}" if checkpoint.name else ""
        payload = " ".join(bytes(checkpoint.payload).decode().splitlines())
        print(plain(f"Last checkpoint{name}, at step {checkpoint.step_index}: {payload}"))
    else:
        print("It has no checkpoint.")
    print(_next_step(run, shown))


def extension_for(run_id: str, reason: str) -> str:
    """The command that lifts a halt."""
    if reason == Halt.GLOBAL:
        return "haltwire unstop"
    return f"haltwire runs extend {shlex.quote(run_id)}{_MORE.get(reason, '')}"


def outlook(run: wire.Run, replies: int) -> str:
    """What `haltwire run --resume` is about to do."""
    if run.recording and run.recording.run_id != run.id:
        return f"Only run {run.recording.run_id} can replay this one's recordings. Calls go live."
    if not replies:
        later = "" if run.record else " Only a run that starts with --record makes any."
        return f"Run {run.id} has no recordings, so every call goes live.{later}"
    replays = f"Recorded replies to replay in run {run.id}: {replies:,}."
    if not run.halt_reason:
        return f"{replays} After them it goes live."
    return (
        f"{replays} After them, or after {GRACE_S} s without one, it stops again: "
        f"{WHY_STOPPED[run.halt_reason]}. To get further, first: "
        f"{extension_for(run.id, run.halt_reason)}"
    )


def _next_step(run: Run, shown: wire.Run) -> str:
    if run.cancelled_us or shown.halt_reason == Halt.CANCELLED:
        return "It cannot be resumed."
    has_ended = run.ending not in ("", Ending.IDLE)
    if run.halt_reason or has_ended or shown.halt_reason in (Halt.TIME, Halt.GLOBAL):
        return f"To let it go on: {extension_for(run.id, shown.halt_reason)}"
    if shown.status != "running" and run.parent_id and not run.ending:
        return f"See its parent: haltwire runs resume {shlex.quote(run.parent_id)}"
    if run.tape_id == run.id:
        return f"To replay it and go on: haltwire run --resume {shlex.quote(run.id)} -- COMMAND"
    return "To resume it, start the agent again with this run's id."
