"""What ends a command: its limits, a cancel, or the death of haltwire."""

import asyncio
import signal
import sys

import psutil
import pytest

from haltwire.slack.workspace import Bubblewrap, Limits, Unsandboxed, WorkspaceError
from tests.support.client import until
from tests.support.workspaces import URL, is_running, run, succeed, tree_of

MIB = 2**20
WITH_CHILDREN = "sh -c 'sleep 600 & sleep 600 & touch started; wait'"


async def test_long_output_keeps_its_first_quarter_and_its_end(workspace):
    whole = "".join(f"{n}\n" for n in range(1, 100_001))

    result = await run(workspace, "sh -c 'seq 100000; seq 100000 >&2'")

    gap = f"\n[{len(whole) - 4000:,} characters dropped]\n"
    assert result.stdout == whole[:1000] + gap + whole[-3000:]
    assert result.stderr.startswith(whole[:500] + "\n[")
    assert result.stderr.endswith("]\n" + whole[-1500:])


async def test_a_flood_of_output_is_stopped(cloned):
    result = await run(await cloned(limits=Limits(output_bytes=MIB)), "yes")

    assert (result.exit_code, len(result.stdout) // 100) == (None, 40)
    assert "printing more than" in result.stopped


async def test_a_timeout_returns_the_output_so_far(cloned):
    result = await run(await cloned(timeout_s=2), "sh -c 'echo begun; sleep 600'")

    assert str(result) == "Timed out after 2 s.\nstdout:\nbegun\n"


async def test_memory_files_and_scratch_space_have_limits(cloned):
    limits = Limits(memory_bytes=256 * MIB, file_bytes=2 * MIB, scratch_bytes=MIB)
    workspace = await cloned(limits=limits)

    assert "memory" in (await run(workspace, "dd if=/dev/zero of=/dev/null bs=300M count=1")).stderr
    assert (await run(workspace, "dd if=/dev/zero of=big bs=1M count=3")).exit_code != 0
    assert (tree_of(workspace) / "big").stat().st_size == 2 * MIB
    assert "No space" in (await run(workspace, "cp big /tmp")).stderr


async def test_too_many_processes_end_a_command(cloned):
    workspace = await cloned(limits=Limits(processes=16))

    result = await run(workspace, "sh -c 'for n in $(seq 20); do sleep 600 & done; wait'")

    # The kernel refuses the fork, unless the user is root.
    assert "Cannot fork" in result.stderr or "more than 16 processes" in result.stopped


async def test_a_workspace_over_its_quota_may_only_shrink(cloned):
    workspace = await cloned(limits=Limits(quota_bytes=MIB))

    filling = await run(workspace, "sh -c 'head -c 2000000 /dev/urandom > ~/big; sleep 600'")

    assert "over its quota of 1 MiB" in filling.stopped
    assert "over its quota" in (await run(workspace, "true")).note
    with pytest.raises(WorkspaceError, match="quota"):
        await workspace.write_file("more", "x")
    await succeed(workspace, "rm /home/agent/big")
    assert await workspace.write_file("more", "x") == 1


@pytest.mark.parametrize("sandbox", [Bubblewrap, Unsandboxed])
async def test_cancelling_ends_a_command_and_its_children(cloned, sandbox):
    workspace = await cloned(sandbox=sandbox())
    before = set(psutil.Process().children(recursive=True))
    running = asyncio.create_task(run(workspace, WITH_CHILDREN))
    await until((tree_of(workspace) / "started").exists)
    processes = set(psutil.Process().children(recursive=True)) - before
    assert len(processes) >= 3

    running.cancel()

    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: not any(map(is_running, processes)))
    assert await succeed(workspace, "echo again") == "again\n"


@pytest.mark.parametrize("sandbox", [Bubblewrap, Unsandboxed])
async def test_a_command_that_exits_takes_its_background_children_along(cloned, sandbox):
    workspace = await cloned(sandbox=sandbox())

    await succeed(workspace, "sh -c 'exec 9>lock; flock 9; sleep 600 &'")

    await succeed(workspace, "flock --wait 60 lock true")


HOST = """
import asyncio, pathlib, sys
import haltwire.slack.workspace as w

async def main(folder, url, sandbox, command):
    listed, sandbox = [w.Repository(url=url)], getattr(w, sandbox)()
    workspace = await w.Workspace.open(pathlib.Path(folder), repositories=listed, sandbox=sandbox)
    await workspace.run(await workspace.classify(command), approved=True)

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.mark.parametrize("sandbox", ["Bubblewrap", "Unsandboxed"])
async def test_killing_haltwire_outright_ends_its_commands(workspace, tree, sandbox):
    arguments = (workspace.folder, URL, sandbox, WITH_CHILDREN)
    host = await asyncio.create_subprocess_exec(sys.executable, "-c", HOST, *arguments, env={})
    await until((tree / "started").exists)
    await until(lambda: len(psutil.Process(host.pid).children()) == 2)  # It, and its tether.
    processes = psutil.Process(host.pid).children(recursive=True)
    assert len(processes) >= 3

    host.send_signal(signal.SIGKILL)

    await host.wait()
    await until(lambda: not any(map(is_running, processes)))
