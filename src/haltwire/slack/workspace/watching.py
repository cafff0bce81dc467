"""The limits that no rlimit can hold, checked about once a second while a process runs."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from haltwire.slack.workspace.limits import MIB, Limits
from haltwire.slack.workspace.processes import Ends, Launch, execute

_INTERVAL_S = 1.0


async def size_of(folders: Sequence[Path]) -> int:
    """Bytes on disk. Files that vanish meanwhile make `du` complain, and are no fault."""
    output = bytearray()
    launch = Launch(["du", "-skc", "--", *map(str, folders)], {"PATH": os.defpath})
    await execute(launch, output.extend, Ends(0).add, timeout_s=120, output_bytes=64 * MIB)
    return int(output.split()[-2]) * 1024 if output.endswith(b"total\n") else 0


def over_quota(quota_bytes: int) -> str:
    return f"The workspace is over its quota of {quota_bytes // MIB:,} MiB. Delete some files."


async def watch_size(folders: Sequence[Path], quota_bytes: int, used_bytes: int = 0) -> str:
    """A workspace that is already too large may shrink, so that a command can clean it up."""
    loop, pause_s = asyncio.get_running_loop(), _INTERVAL_S
    while True:
        await asyncio.sleep(pause_s)
        began = loop.time()
        if await size_of(folders) > max(quota_bytes, used_bytes):
            return f"Stopped. {over_quota(quota_bytes)}"
        pause_s = max(_INTERVAL_S, 4 * (loop.time() - began))


async def watch_processes(pid: int, limits: Limits) -> str:
    """An rlimit counts memory for each process alone, and does not count root's processes."""
    while True:
        await asyncio.sleep(_INTERVAL_S)
        resident = await asyncio.to_thread(_resident_bytes, pid)
        if len(resident) > limits.processes:
            return f"Stopped for running more than {limits.processes:,} processes."
        if sum(resident) > limits.memory_bytes:
            return f"Stopped for using more than {limits.memory_bytes // MIB:,} MiB of memory."


def _resident_bytes(pid: int) -> list[int]:
    """Of a process and of each of its descendants."""
    sizes = []
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                sizes.append(process.memory_info().rss)
    return sizes
