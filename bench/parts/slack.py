"""Many Slack sessions at once: how soon events are acknowledged and a stop ends a command, and the
memory of an idle session.

`haltwire slack serve` runs in a process of its own, with its embedded server. Slack and the model
are doubles in this one.
"""

import asyncio
import json
import os
import time
from contextlib import suppress

import psutil

from bench.harness.failure import require
from bench.harness.lab import Lab
from bench.targets import haltwire
from haltwire.cli.slack.rehearsal import MODELS, URL, make_repository
from haltwire.testing import Daemon, Received, ScriptedProvider
from haltwire.testing.slack import Channel, Screenplay, Slack, call
from haltwire.testing.slack.screenplay import Step

COMMAND = "sh -c 'sleep 600 & sleep 600'"
PROCESSES_EACH = 2
IDLE_ROUNDS = 2
SESSIONS = 50
BACKEND = "pydantic-ai"


class Model(Screenplay):
    """It starts a command with a child when told to work, and otherwise just answers."""

    def next_step(self, request: Received) -> Step:
        if b"Work." not in request.body:
            return "Hello."
        return [call("clone_repo", repo_url=URL), call("run_command", command=COMMAND)]


async def measure(lab: Lab) -> None:
    count, home = lab.scaled(SESSIONS), lab.home()
    provider = lab.stack.enter_context(ScriptedProvider(Model()))
    repository = {
        "url": URL,
        "remote": str(make_repository(home / "shop")),
        "preapproved": ["sh *"],
    }
    config = {"backend": BACKEND, "model": MODELS[BACKEND][1], "repositories": [repository]}
    limits = {"limits": {"sessions": count, "sandboxes": count}}
    (home / "slack.yaml").write_text(json.dumps({**config, **limits}))
    async with Slack() as slack:
        daemon = Daemon(provider, {"PATH": os.environ["PATH"], **slack.environment()})
        command = [*haltwire.COMMAND, "slack", "serve", "--config=slack.yaml"]
        with (home / "log").open("w") as log:
            app = psutil.Popen(command, env=daemon.environment, cwd=home, stderr=log)
        try:
            await slack.connected()
            await _play(lab, slack, app, count)
        finally:
            app.terminate()
            await asyncio.to_thread(app.wait)


async def _play(lab: Lab, slack: Slack, app: psutil.Process, count: int) -> None:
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

    late = sum(len(delivery.failures) for delivery in slack.deliveries)
    require(not late, f"{late} events were not acknowledged within 3 s")
    acks_ms = [1000 * (delivery.ack_s or 0) for delivery in slack.deliveries]
    for row, samples in {
        "An event is acknowledged, in ms": acks_ms,
        "The longest of those": [max(acks_ms)],
        "From stopping all to the end of the last command's last child, in ms": [stop_ms],
        "Memory for each idle session, in kB": [idle_kb],
        "Memory before those, in MB": [before / 1e6],
    }.items():
        lab.table("The Slack agent")(row, f"{count} sessions at once", samples)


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
