"""Slack's secrets, from the environment. No error repeats a value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from haltwire.kernel.errors import SetupError
from haltwire.wire.addresses import is_local

API_URL = "https://slack.com/api/"

_SECRETS = {
    "SLACK_BOT_TOKEN": ("xoxb-", "OAuth & Permissions, once the app is installed"),
    "SLACK_APP_TOKEN": ("xapp-", "Basic Information > App-Level Tokens, with connections:write"),
    "SLACK_SIGNING_SECRET": ("", "Basic Information > App Credentials"),
    "SLACK_CLIENT_ID": ("", "Basic Information > App Credentials"),
    "SLACK_CLIENT_SECRET": ("", "Basic Information > App Credentials"),
}


@dataclass(frozen=True)
class Credentials:
    """Only those that the mode uses are filled in."""

    api_url: str = API_URL
    bot_token: str = field(default="", repr=False)
    app_token: str = field(default="", repr=False)
    signing_secret: str = field(default="", repr=False)
    client_id: str = ""
    client_secret: str = field(default="", repr=False)

    @property
    def is_http(self) -> bool:
        return not self.app_token

    @property
    def is_oauth(self) -> bool:
        return bool(self.client_id)

    @property
    def is_loopback(self) -> bool:
        return is_local(self.api_url)

    @property
    def secrets(self) -> list[str]:
        every = (self.bot_token, self.app_token, self.signing_secret, self.client_secret)
        return [secret for secret in every if secret]


def read_credentials(variables: Mapping[str, str], *, http: bool = False) -> Credentials:
    """Over HTTP, a client id or secret means OAuth, and SLACK_BOT_TOKEN is then not used."""
    given = {name: variables.get(name, "").strip() for name in _SECRETS}
    if not http:
        needed = ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"]
    elif given["SLACK_CLIENT_ID"] or given["SLACK_CLIENT_SECRET"]:
        needed = ["SLACK_SIGNING_SECRET", "SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET"]
    else:
        needed = ["SLACK_SIGNING_SECRET", "SLACK_BOT_TOKEN"]
    if problems := [problem for name in needed if (problem := _problem(name, given[name]))]:
        if not http and given["SLACK_SIGNING_SECRET"] and not given["SLACK_APP_TOKEN"]:
            problems.append("To use HTTP in place of Socket Mode, pass --http.")
        raise SetupError(" ".join(problems))
    fields = {name.removeprefix("SLACK_").lower(): given[name] for name in needed}
    return Credentials(_api_url(variables.get("SLACK_API_URL", "").strip() or API_URL), **fields)


def _problem(name: str, value: str) -> str:
    prefix, page = _SECRETS[name]
    where = f"Copy it from the app's settings in Slack, under {page}."
    if not value:
        return f"{name} is not set. {where}"
    if not (value.isascii() and value.isprintable()) or set(value) & set(" \"'"):
        return f"{name} has a space, a quote or an unusual character in it. {where}"
    return "" if value.startswith(prefix) else f"{name} must start with {prefix}. {where}"


def _api_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_private = parts.scheme == "https" or (
            parts.scheme == "http" and is_local(parts.geturl())
        )
        if is_private and parts.hostname and parts.port != 0:
            return url.rstrip("/") + "/"
    except ValueError:
        pass
    raise SetupError(
        f"SLACK_API_URL is sent the tokens, so it must be an https:// address such as {API_URL}, "
        "or an http:// one on this machine."
    )
