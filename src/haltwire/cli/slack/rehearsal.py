"""The demo's story. The agent, its sandbox, git and haltwire are real; all beyond is played."""

import asyncio
import logging
import os
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from secrets import token_hex

import msgspec

from haltwire.cli.slack.narration import Narrator
from haltwire.kernel.errors import SetupError
from haltwire.sdk import AsyncClient
from haltwire.slack.app import Setup, running
from haltwire.slack.config import Config
from haltwire.slack.transport import read_credentials
from haltwire.slack.workspace import Bubblewrap, GitHub
from haltwire.testing import Daemon, ScriptedProvider
from haltwire.testing.github import GitHubDouble
from haltwire.testing.slack import Channel, Message, Screenplay, Slack, call
from haltwire.testing.slack.screenplay import Step

URL = "https://github.com/acme/shop"
MODELS = {
    "pydantic-ai": ("pydantic_ai", "anthropic:test-msg"),
    "openai-agents": ("agents", "test-chat"),
    "claude-agent-sdk": ("claude_agent_sdk", "test-msg"),
}
"""For each back end, its package and a scripted model whose format it speaks."""
FILES = {
    "total.sh": "price=$1 tax=$2\necho $((price))\n",
    "test.sh": 'test "$(sh total.sh 100 20)" = 120 && echo "1 passed"\n',
}
SCRIPT: tuple[Step, ...] = (
    call("clone_repo", repo_url=URL),
    [
        call("set_context_bar", items=[{"key": "repo", "label": "acme/shop", "icon": "folder"}]),
        call("write_plan", markdown="1. Add the tax in total.sh\n2. Run the tests"),
        call("run_command", command="git switch -c agent/tax"),
        call("read_file", path="total.sh"),
    ],
    call("edit_file", path="total.sh", old_text="$((price))", new_text="$((price + tax))"),
    call("run_command", command="sh test.sh", reason="To check the fix."),
    "The total now includes the tax, and the test passes.",
    [
        call("run_command", command="git add total.sh"),
        call("run_command", command="git commit -m 'Add the tax to the total'"),
        call("open_pull_request", title="Add the tax to the total", body="It was left out."),
    ],
    "The pull request is ready for review.",
    call("archive_channel", summary="The total includes the tax. A draft pull request is open."),
)


def rehearse(backend: str | None) -> None:
    if not shutil.which("git"):
        raise SetupError("The Slack agent needs git. Install it, and try again.")
    installed = (name for name, (package, _) in MODELS.items() if find_spec(package))
    backend = str(backend or next(installed, "pydantic-ai"))
    logging.disable(logging.WARNING)
    token, model = token_hex(24), Screenplay(*SCRIPT)
    model.router.append(call("create_code_channel", title="add-the-tax"))
    with (
        tempfile.TemporaryDirectory(prefix="haltwire-") as folder,
        ScriptedProvider(model) as provider,
        Daemon(provider, {"HALTWIRE_OPERATOR_TOKEN": token}) as daemon,
    ):
        asyncio.run(_play(backend, Path(folder), AsyncClient(daemon.url, token)))
        Narrator.say(f"\nThe scripted provider's own bill: ${provider.bill:.2f}.")


async def _play(backend: str, folder: Path, client: AsyncClient) -> None:
    async with client, Slack() as slack, GitHubDouble(folder / "github") as github:
        remote = await github.add_repository("acme/shop", make_repository(folder / "shop"))
        problem = await Bubblewrap().probe()
        written = {"backend": backend, "model": MODELS[backend][1]}
        written["sandbox"] = "unsandboxed" if problem else "bubblewrap"
        listed = {"repositories": [{"url": URL, "remote": remote}]}
        setup = Setup(
            config=msgspec.convert({**written, **listed}, Config),
            credentials=read_credentials(slack.environment()),
            folder=folder / "slack",
            client=client,
            approver=client,
            code_host=GitHub(github.token, api_url=github.url),
        )
        async with running(setup):
            Narrator.say(
                f"The agent ({backend}), its sandbox, git and haltwire are real.\n"
                "Slack, GitHub, the model and Ada are played."
            )
            if problem:
                Narrator.say(f"There is no sandbox here, so each command asks. {problem}")
            slack.subscribe(Narrator(slack))
            await slack.connected()
            channel = await slack.wait_for_code_channel(
                await slack.mention("The total in acme/shop leaves out the tax. Please fix it.")
            )
            await _approve_until(slack, channel, "the test passes")
            await slack.say("Good. Open a pull request.", channel)
            await _approve_until(slack, channel, "ready for review")
            await slack.say("That is all, thanks.", channel)
            await slack.until(lambda: channel.is_archived, "the channel to be archived")


async def _approve_until(slack: Slack, channel: Channel, answer: str) -> None:
    while True:
        message = await slack.until(
            lambda: next((m for m in channel.replies if m.buttons or answer in m.shown), None)
        )
        if not message.buttons:
            return await slack.wait_for_status(channel, "active")
        await _approve(slack, message)


async def _approve(slack: Slack, card: Message) -> None:
    await slack.click(card, "Approve once")
    await slack.until(lambda: not card.buttons, "the card to close")


def make_repository(folder: Path) -> Path:
    folder.mkdir()
    for name, content in FILES.items():
        (folder / name).write_text(content)
    git = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    for step in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Open the shop"]):
        subprocess.run([*git, *step], cwd=folder, env={"PATH": os.environ["PATH"]}, check=True)
    return folder
