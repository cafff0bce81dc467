"""Where notices go."""

import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field

from haltwire.kernel.errors import SetupError
from haltwire.runtime.environment import Environment
from haltwire.runtime.values import base_url, secret, whole_url

SECRET_PREFIX = "whsec_"
MIN_KEY_BYTES = 24
_CREDENTIAL_FOR = (
    ("APPROVAL_WEBHOOK", "APPROVAL_WEBHOOK_SECRET"),
    ("BUDGET_WEBHOOK", "APPROVAL_WEBHOOK_SECRET"),
    ("APPROVAL_SLACK_API_URL", "APPROVAL_SLACK_BOT_TOKEN"),
)


@dataclass(frozen=True)
class SlackSettings:
    api_url: str
    channel: str
    approvers: frozenset[str]
    bot_token: str = field(repr=False)
    signing_secret: str = field(repr=False)

    @property
    def is_on(self) -> bool:
        return bool(self.bot_token and self.channel)

    @property
    def warning(self) -> str:
        """What start-up should say of a set-up that is half done."""
        name = "HALTWIRE_APPROVAL_SLACK"
        if not self.is_on:
            begun = self.bot_token or self.channel or self.signing_secret or self.approvers
            return f"Slack is off. Set both {name}_BOT_TOKEN and {name}_CHANNEL." if begun else ""
        if not self.signing_secret:
            return f"Nobody can decide from Slack until {name}_SIGNING_SECRET is set."
        if not self.approvers:
            return f"Nobody can decide from Slack until {name}_APPROVERS lists their user ids."
        return ""


@dataclass(frozen=True)
class Channels:
    slack: SlackSettings
    approval_webhook: str = field(repr=False)
    budget_webhook: str = field(repr=False)
    webhook_key: bytes = field(repr=False)
    log: bool = True
    """False in a process whose log is not the daemon's."""


def load_channels(env: Environment) -> Channels:
    for address, credential in _CREDENTIAL_FOR:
        if env.only_in_file(address) and env.in_process(credential):
            raise SetupError(
                f"HALTWIRE_{address} comes from .env and HALTWIRE_{credential} from the "
                "environment, and an address in .env is sent no credential from elsewhere. Set "
                "both in one place."
            )
    return Channels(
        slack=SlackSettings(
            api_url=env.get("APPROVAL_SLACK_API_URL", base_url, "https://slack.com/api"),
            channel=env.get("APPROVAL_SLACK_CHANNEL", str, ""),
            approvers=env.get("APPROVAL_SLACK_APPROVERS", _user_ids, frozenset()),
            bot_token=env.get("APPROVAL_SLACK_BOT_TOKEN", secret, ""),
            signing_secret=env.get("APPROVAL_SLACK_SIGNING_SECRET", secret, ""),
        ),
        approval_webhook=env.get("APPROVAL_WEBHOOK", whole_url, ""),
        budget_webhook=env.get("BUDGET_WEBHOOK", whole_url, ""),
        webhook_key=env.get("APPROVAL_WEBHOOK_SECRET", signing_key, b""),
    )


def signing_key(text: str) -> bytes:
    digits = text.removeprefix(SECRET_PREFIX).rstrip("=")
    with suppress(ValueError):
        if len(key := b64decode(digits + "=" * (-len(digits) % 4), validate=True)) >= MIN_KEY_BYTES:
            return key
    raise ValueError(
        f"must be {SECRET_PREFIX} and then {MIN_KEY_BYTES} or more random bytes in base64, such "
        "as `openssl rand -base64 32` prints"
    )


def _user_ids(text: str) -> frozenset[str]:
    ids = text.replace(",", " ").split()
    for id in ids:
        # Names are refused, since anyone in a workspace can take a new one.
        if not re.fullmatch(r"[UW](?=.*\d|[A-Z]{8})[A-Z0-9]{2,}", id.upper()):
            raise ValueError(f"must list Slack user ids such as U012AB3CD, and {id!r} is not one")
    return frozenset(map(str.upper, ids))
