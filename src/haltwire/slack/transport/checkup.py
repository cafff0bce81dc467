"""What `haltwire doctor` asks Slack. It posts nothing, creates nothing and opens no socket."""

from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Literal

from slack_sdk.errors import SlackApiError

from haltwire.kernel.errors import SetupError
from haltwire.slack.manifest import CODE_CHANNELS_SCOPE, INSTALL_PATH, SCOPES
from haltwire.slack.transport.api import Api, open_api, refusal_in
from haltwire.slack.transport.credentials import read_credentials
from haltwire.slack.transport.installs import Installs, Vault

Result = tuple[Literal["ok", "warn", "fail"], str]

TIMEOUT_S = 10
_NO_CHANNEL = "C0000000000"
_IN_THREADS = "so sessions will run in threads."


async def examine(variables: Mapping[str, str], folder: Path) -> list[Result]:
    """The mode is taken to be HTTP if there is a signing secret and no app token."""
    is_http = "SLACK_SIGNING_SECRET" in variables and "SLACK_APP_TOKEN" not in variables
    results: list[Result] = []
    try:
        async with open_api(read_credentials(variables, http=is_http), TIMEOUT_S) as api:
            async for result in _results(api, folder):
                results.append(result)
    except SetupError as error:
        results.append(("fail", str(error)))
    return results


async def _results(api: Api, folder: Path) -> AsyncIterator[Result]:
    credentials = api.credentials
    tokens = {"SLACK_BOT_TOKEN": credentials.bot_token}
    if credentials.is_oauth:
        installs = Installs((), Vault(folder, credentials.client_secret))
        tokens = {f"the token of {install.id}": install.token for install in installs.served()}
        if advice := installs.advice():
            yield "fail", advice
        elif not tokens:
            yield "warn", f"No workspace has installed the app. Serve it, and open {INSTALL_PATH}."
    for name, token in tokens.items():
        try:
            async for result in _workspace(api, name, token):
                yield result
        except SetupError as error:
            yield "fail", str(error)
    if not credentials.is_http:
        await api.socket_url()
        yield "ok", "SLACK_APP_TOKEN can open a socket."


async def _workspace(api: Api, name: str, token: str) -> AsyncIterator[Result]:
    install, granted = await api.identify(token, name)
    where = f"{install.name} ({install.id})"
    if missing := ", ".join(sorted(set(SCOPES) - granted)):
        remedy = "Update it from `haltwire slack manifest`, and reinstall it."
        yield "fail", f"In {where} the app lacks {missing}. {remedy}"
    else:
        yield "ok", f"Installed in {where}, with the scopes that it needs."
    if CODE_CHANNELS_SCOPE not in granted:
        yield "warn", f"In {where} the app lacks {CODE_CHANNELS_SCOPE}, {_IN_THREADS}"
    elif (code := await _probe(api, name, token)) == "channel_not_found":
        yield "ok", f"The API of code channels answers in {where}."
    else:
        yield "warn", f"Code channels are not available in {where} ({code}), {_IN_THREADS}"


async def _probe(api: Api, name: str, token: str) -> str:
    """Slack has no call that says whether they are on, so ask about one that does not exist."""
    with api.explaining(name):
        try:
            await api.client(token).agents_conversations_listViews(channel_id=_NO_CHANNEL)
        except SlackApiError as error:
            if code := refusal_in(error):
                return code
            raise
    return "channel_not_found"
