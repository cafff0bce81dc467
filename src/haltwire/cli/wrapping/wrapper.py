"""Open a run, start the child in it, stop the child if the run stops, and close the books."""

import asyncio
import gc
import logging
import os
import time

from haltwire.cli.confinement import is_confined
from haltwire.cli.resuming import extension_for, outlook
from haltwire.cli.terminal import plain
from haltwire.cli.wrapping.child import SIGNAL_BASE, CannotStart, Child, check_runnable
from haltwire.cli.wrapping.clients import prepare
from haltwire.cli.wrapping.closing import HALTED, Closing
from haltwire.cli.wrapping.job import Job
from haltwire.cli.wrapping.screen import Screen, write
from haltwire.cli.wrapping.service import Service, open_service
from haltwire.cli.wrapping.tree import become_guardian, end_tree
from haltwire.cli.wrapping.watchdog import Watchdog
from haltwire.cli.wrapping.watching import Watch
from haltwire.kernel.accounts import Halt
from haltwire.kernel.errors import Refused, SetupError
from haltwire.kernel.standing import WHY_STOPPED, Obstacle, bars_replay
from haltwire.server.listeners import allow_sockets
from haltwire.wire.redirecting import DETOURS
from haltwire.wire.runs import Run, RunEnding

SETTLING_S = 2
"""How long the receipt waits for the calls that the child left in flight."""
RECORDING_S = 600
"""The same in a run that records, where a reply that is not waited for is paid for twice."""


def wrap(job: Job) -> int:
    """Gives the exit status."""
    try:
        check_runnable(job.command[0])
        become_guardian()
        return asyncio.run(_wrap(job))
    except CannotStart as error:
        write(f"error: {plain(str(error))}\n")
        return error.status
    except Refused as refused:
        if refused.code not in WHY_STOPPED:
            raise
        write(f"error: {plain(refused.message)}\n")
        return HALTED


async def _wrap(job: Job) -> int:
    child, screen = Child(), Screen()
    logging.getLogger().addHandler(screen)
    async with open_service(os.environ) as service:
        run = await _open(service, job)
        watchdog = None
        try:
            grant = await service.token(run.id)
            launch = prepare(job, os.environ, service.settings, service.remote.url, grant)
            for switch in filter(os.environ.get, DETOURS):
                screen.say(f"{switch} is left out, since those calls would go around the cap.")
            watchdog = Watchdog(run.id, launch.variables)
            child.start(launch.command, launch.variables, watchdog.guard)
        except Exception as error:
            if watchdog:
                watchdog.dismiss()
            await service.finish(run.id, RunEnding("failed", plain(str(error))[:200]))
            raise
        allow_sockets(service.settings.max_calls)
        gc.freeze()
        gc.enable()
        watch = Watch(service.using(grant.token), run, screen)
        was_ended = await _supervise(child, watch, watchdog)
        status = child.status.result() if child.status.done() else HALTED
        screen.take_back(was_killed=was_ended or status > SIGNAL_BASE)
        try:
            if not was_ended:
                await watch.look()
            run = await _finish(service, run.id, status, child)
            # A finished run shows neither the global stop nor a halt above it; the watch saw them.
            seen = watch.run.halt_reason
            reason = run.halt_reason or (seen if was_ended or seen != Halt.FINISHED else "")
            if reason and not was_ended:
                await end_tree(os.getpid(), spared={os.getpid(), watchdog.pid})
            receipt = await service.receipt(run.id)
        except (Refused, SetupError) as error:
            write(f"haltwire: There is no receipt for run {plain(f'{run.id}. {error}')}\n")
            return HALTED if was_ended else status
        finally:
            watchdog.dismiss()
    if reason and not receipt.run.halt_reason:
        receipt.run.status, receipt.run.halt_reason = watch.run.status, reason
    closing = Closing(
        receipt,
        child_status=status,
        has_failed=0 < status <= SIGNAL_BASE,
        command=job.command,
        keyed=grant.providers,
        withheld=launch.withheld,
        is_nested=is_confined(os.environ),
    )
    closing.show(screen, as_json=job.as_json)
    child.follow_into_interrupt()
    return closing.status


async def _open(service: Service, job: Job) -> Run:
    if job.resume:
        run = await service.resume(service.whole_id(job.resume))
    else:
        run = await service.open(job.new_run)
    tape, reason = run.recording, run.halt_reason
    replies = tape.replies if tape and tape.run_id == run.id else 0
    if reason and (bars_replay(Obstacle(run.id, reason)) or not replies):
        await service.finish(run.id, RunEnding("failed", "It could not start."))
        problem = f"Run {run.id} cannot go on: {WHY_STOPPED[reason]}."
        if reason != Halt.CANCELLED and not is_confined(os.environ):
            problem += f" First: {extension_for(run.id, reason)}"
        raise Refused(reason, problem)
    if job.resume:
        write(f"haltwire: {plain(outlook(run, replies))}\n")
    elif run.record and not is_confined(os.environ):  # A crash would leave no receipt to name it.
        write(f"haltwire: Recording run {plain(run.id)}.\n")
    return run


async def _supervise(child: Child, watch: Watch, watchdog: Watchdog) -> bool:
    """Wait for the child to exit, or end it. Gives whether it had to be ended."""
    tasks = [stopped := asyncio.create_task(watch.until_stopped())]
    if not is_confined(os.environ):  # The outermost wrapper is the one that a person reads.
        tasks.append(asyncio.create_task(watch.announce_approvals()))
    ends: list[asyncio.Future[int] | asyncio.Task[None]] = [child.status, stopped]
    await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    for task in tasks:
        task.cancel()
    if child.status.done():
        return False
    await end_tree(os.getpid(), spared={os.getpid(), watchdog.pid})
    await asyncio.wait([child.status], timeout=1)
    return True


async def _finish(service: Service, run_id: str, status: int, child: Child) -> Run:
    ending = RunEnding("failed", f"Exit status {status}.") if status else RunEnding()
    run, give_up = await service.finish(run_id, ending), time.monotonic() + SETTLING_S
    while run.usage.held_dollars and time.monotonic() < give_up:
        await asyncio.sleep(0.02)
        run = await service.run(run_id)
    if run.record and run.usage.held_dollars and service.is_embedded and not child.interrupted_by:
        write("haltwire: Waiting to record the replies that are under way. Ctrl-C gives them up.\n")
        give_up += RECORDING_S
        while run.usage.held_dollars and time.monotonic() < give_up and not child.interrupted_by:
            await asyncio.sleep(0.1)
            run = await service.run(run_id)
    return run
