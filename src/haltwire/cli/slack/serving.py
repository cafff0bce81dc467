"""The Slack agent's process: its way to haltwire, its log and its signals."""

import gc
import logging
import os
import re
import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from haltwire.cli.context import settings
from haltwire.cli.slack.configuration import read_code_host
from haltwire.cli.slack.context import FOLDER, slack_variables
from haltwire.kernel.errors import SetupError
from haltwire.loops import set_by
from haltwire.runtime.files import make_private_folder
from haltwire.runtime.settings import Settings
from haltwire.sdk import AsyncClient, HaltwireError
from haltwire.slack.app import Setup, running
from haltwire.slack.config import Config
from haltwire.slack.masking import MaskingFormatter, Secrets
from haltwire.slack.tasks import log
from haltwire.slack.transport import read_credentials

APPROVER_KEY = "HALTWIRE_APPROVER_KEY"
_NAMES_A_SECRET = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|DATABASE_URL)$")


async def serve_until_stopped(config: Config, *, http: bool, host: str, port: int | None) -> None:
    variables, current = slack_variables(), settings()
    credentials = read_credentials(variables, http=http)
    code_host, secrets = read_code_host(config, variables), _secrets_in(variables)
    _log_masking(Secrets(secrets))
    make_private_folder(current.data_dir)
    stop = set_by(signal.SIGTERM, signal.SIGINT)
    async with _clients(current) as (client, approver):
        setup = Setup(
            config=config,
            credentials=credentials,
            folder=current.data_dir / FOLDER,
            client=client,
            approver=approver,
            code_host=code_host,
            secrets=secrets,
            host=host,
            port=port,
        )
        async with running(setup) as agent:
            gc.freeze()  # A sweep of all that a framework imports would hold up acknowledgements.
            chosen = agent.core.config
            where = f", listening on {agent.url}" if agent.url else ""
            log.info("The agent is ready, with %s on %s%s", chosen.model, chosen.backend, where)
            if not config.repositories:
                log.warning("It can clone nothing, until its file lists `repositories`.")
            await stop.wait()


@asynccontextmanager
async def daemon_clients() -> AsyncIterator[tuple[AsyncClient, AsyncClient]]:
    """The agent's and the approver's, for the daemon at HALTWIRE_URL, once both have worked."""
    if not (key := os.environ.get(APPROVER_KEY, "").strip()):
        raise SetupError(
            f"With HALTWIRE_URL, Slack's clicks are passed on with the key in {APPROVER_KEY}. "
            "Make one: haltwire keys create slack-approver --role approver"
        )
    try:
        async with AsyncClient() as client, AsyncClient(key=key) as approver:
            await client.runs(limit=1)
            await _check_approves(approver)
            yield client, approver
    except HaltwireError as error:
        raise SetupError(str(error)) from None


async def _check_approves(approver: AsyncClient) -> None:
    """No route says what role a key has, so decide on a run that does not exist."""
    try:
        await approver.request("POST", "/v1/runs/slack-none/approve", {"decision": "deny"})
    except HaltwireError as error:
        if getattr(error, "status", 0) not in (404, 409):
            raise SetupError(f"{APPROVER_KEY} must be an approver's key. {error}") from None


@asynccontextmanager
async def _clients(current: Settings) -> AsyncIterator[tuple[AsyncClient, AsyncClient]]:
    if os.environ.get("HALTWIRE_URL", "").strip():
        async with daemon_clients() as clients:
            yield clients
        return
    from haltwire.server.embedded import embedded

    if not any(current.providers[name].has_key for name in ("anthropic", "openai")):
        log.warning(
            "Neither ANTHROPIC_API_KEY nor OPENAI_API_KEY is set, and their models need one."
        )
    # With the settings of `haltwire serve`, so that `haltwire approvals` opens the same ledger.
    async with (
        embedded(current) as server,
        AsyncClient(server.url, server.operator_token) as client,
    ):
        yield client, client


def _secrets_in(variables: Mapping[str, str]) -> list[str]:
    return [value for name, value in variables.items() if _NAMES_A_SECRET.search(name)]


def _log_masking(secrets: Secrets) -> None:
    """Libraries log their requests at the level INFO, so that is for haltwire alone."""
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter(secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("haltwire").setLevel(logging.INFO)
