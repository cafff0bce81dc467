"""Keep a set of worker processes alive. They share nothing but the port and the ledger."""

import logging
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable, Sequence
from multiprocessing.process import BaseProcess

log = logging.getLogger(__name__)

LOOK_S = 0.1
RESTART_GAP_S = 1.0
"""A worker that keeps dying is started no more often than this."""


def supervise(
    jobs: Sequence[Callable[[], None]],
    listeners: Sequence[socket.socket],
    *,
    on_start: Callable[[], None],
    stop_within_s: float,
) -> None:
    """Run each job in a process until a signal, then let them drain.

    The listeners stay open here, so connections queue while a worker is being replaced.
    """
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))

    workers = [_start(job) for job in jobs]
    on_start()
    while not signals:
        for index, (worker, started_s) in enumerate(workers):
            if not worker.is_alive() and time.monotonic() - started_s > RESTART_GAP_S:
                log.warning("Worker %s ended (%s). Starting another.", worker.pid, worker.exitcode)
                workers[index] = _start(jobs[index])
        time.sleep(LOOK_S)

    for listener in listeners:
        listener.close()
    del signals[0]
    _stop([worker for worker, _ in workers], signals, stop_within_s)


def _stop(workers: list[BaseProcess], signals: list[int], within_s: float) -> None:
    """Pass on any further Ctrl-C, which cuts a drain short, and kill what will not end."""
    for worker in workers:
        worker.terminate()
    give_up = time.monotonic() + within_s
    while (workers := [w for w in workers if w.is_alive()]) and time.monotonic() < give_up:
        workers[0].join(LOOK_S)
        if signals and signals.pop() == signal.SIGINT:
            for worker in workers:
                if worker.pid and worker.is_alive():
                    os.kill(worker.pid, signal.SIGINT)
    for worker in workers:
        log.error("Worker %s did not stop within %d s, and is killed.", worker.pid, within_s)
        worker.kill()
        worker.join()


def _start(job: Callable[[], None]) -> tuple[BaseProcess, float]:
    process = multiprocessing.get_context("spawn").Process(target=job)
    process.start()
    return process, time.monotonic()
