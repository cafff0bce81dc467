"""Many Slack sessions at once: how soon events are acknowledged and a stop ends a command, and the
memory of an idle session. Run it with `python -m bench.slack [SESSIONS] [BACKEND]`.

`haltwire slack serve` runs in a process of its own, with its embedded server. Slack and the model
are doubles in this one.
"""

import asyncio
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bench.cpu import percentile
from bench.failure import Failure
from bench.server import fresh_home
from haltwire.cli.slack.rehearsal import MODELS, URL, make_repository
from haltwire.testing import Daemon, Received, ScriptedProvider
from haltwire.testing.slack import Channel, Screenplay, Slack, call
from haltwire.testing.slack.screenplay import Step

COMMAND = "sh -c 'sleep 600 & sleep 600'"
PROCESSES_EACH = 2
IDLE_ROUNDS = 2


class Model(Screenplay):
    """It starts a command with a child when told to work, and otherwise just answers."""

    def next_step(self, request: Received) -> Step:
        if b"Work." not in request.body:
            return "Hello."
        return [call("clone_repo", repo_url=URL), call("run_command", command=COMMAND)]


async def measure(count: int, backend: str, home: Path, provider: ScriptedProvider) -> None:
    repository = {
        "url": URL,
        "remote": str(make_repository(home / "shop")),
        "preapproved": ["sh *"],
    }
    config = {"backend": backend, "model": MODELS[backend][1], "repositories": [repository]}
    limits = {"limits": {"sessions": count, "sandboxes": count}}
    (home / "slack.yaml").write_text(json.dumps({**config, **limits}))
    async with Slack() as slack:
        daemon = Daemon(provider, {"PATH": os.environ["PATH"], **slack.environment()})
        command = [sys.executable, "-m", "haltwire", "slack", "serve", "--config=slack.yaml"]
        with (home / "log").open("w") as log:
            app = psutil.Popen(command, env=daemon.environment, cwd=home, stderr=log)
        try:
            await slack.connected()
            await _play(slack, app, count)
        finally:
            app.terminate()
            await asyncio.to_thread(app.wait)


async def _play(slack: Slack, app: psutil.Process, count: int) -> None:
    slack.timeout_s = 300
    channels = await _idle_sessions(slack, count)
    # The first round has paid for the peak of working at once, which is no idle session's.
    before = app.memory_info().rss
    for _ in range(IDLE_ROUNDS):
        await _idle_sessions(slack, count)
    idle_kb = (app.memory_info().rss - before) / (IDLE_ROUNDS * count) / 1000

    await asyncio.gather(*(slack.say("Work.", channel) for channel in channels))
    while len(sleepers := _sleepers(app.children(recursive=True))) < PROCESSES_EACH * count:
        await asyncio.sleep(0.5)
    started = time.monotonic()
    stops = asyncio.gather(*map(slack.stop, channels))
    while sleepers := _sleepers(sleepers):
        await asyncio.sleep(0.01)
    stop_ms = (time.monotonic() - started) * 1000
    await stops
    for channel in channels:
        await slack.wait_for_message(channel, "Stopped by")
    await slack.delivered()

    if late := sum(len(delivery.failures) for delivery in slack.deliveries):
        raise Failure(f"{late} events were not acknowledged within 3 s")
    acks = sorted(1000 * (delivery.ack_s or 0) for delivery in slack.deliveries)
    p50, p99, most = (percentile(acks, share) for share in (0.5, 0.99, 1))
    print(f"{count} sessions at once, {len(acks)} events")
    print(f"acknowledged in {p50:.0f} ms (median), {p99:.0f} ms (p99), {most:.0f} ms (most)")
    print(f"all stopped at once: the last process ended after {stop_ms:.0f} ms")
    print(f"memory per idle session: {idle_kb:.0f} kB, over {before / 1e6:.0f} MB")
    print(f"CPU of the app: {sum(app.cpu_times()[:2]):.1f} s")


async def _idle_sessions(slack: Slack, count: int) -> list[Channel]:
    async def one() -> Channel:
        channel = await slack.wait_for_code_channel(await slack.mention("Hello"))
        await slack.wait_for_message(channel, "Hello.")
        await slack.wait_for_status(channel, "active")
        return channel

    return await asyncio.gather(*(one() for _ in range(count)))


def _sleepers(processes: list[psutil.Process]) -> list[psutil.Process]:
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.name() == "sleep" and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


if __name__ == "__main__":
    sessions, framework = [*sys.argv[1:], *["50", "pydantic-ai"][len(sys.argv) - 1 :]]
    with fresh_home() as folder, ScriptedProvider(Model()) as scripted:
        asyncio.run(measure(int(sessions), framework, folder, scripted))
