"""What Slack must be told about the app: its manifest, and how Slack's own CLI starts it."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

EVENTS_PATH = "/slack/events"
INSTALL_PATH = "/slack/install"
REDIRECT_PATH = "/slack/oauth_redirect"

CODE_CHANNELS_SCOPE = "code_channels:manage"
CODE_CHANNEL_SCOPES = ("canvases:write", CODE_CHANNELS_SCOPE)
"""Without these, sessions run in threads."""
SCOPES = (
    *("app_mentions:read", "assistant:write", "chat:write", "files:read", "files:write"),
    *("channels:history", "channels:read", "groups:history", "groups:read"),
    *("im:history", "im:read", "im:write", "mpim:history", "usergroups:read", "users:read"),
)
EVENTS = (
    *("agent_session_stopped", "app_home_opened", "app_mention"),
    *("message.channels", "message.groups", "message.im"),
    *("channel_archive", "channel_unarchive", "group_archive", "group_unarchive"),
    *("app_uninstalled", "tokens_revoked"),
)

_DESCRIPTION = "Works on a clone in a sandbox, on a budget, and asks before anything risky."
_PROMPTS = {
    "Fix a failing test": "Find out why the tests fail, and fix it.",
    "Make a change": "Add a test for the most recent commit, and open a pull request.",
    "See what it can do": "What can you do, and what will you ask me before doing?",
}


def scopes(code_channels: bool = True) -> list[str]:
    return sorted(SCOPES + CODE_CHANNEL_SCOPES if code_channels else SCOPES)


def manifest(
    name: str = "haltwire", public_url: str | None = None, code_channels: bool = True
) -> dict[str, Any]:
    """For Socket Mode, or with a `public_url` for HTTP."""
    prompts = [{"title": title, "message": message} for title, message in _PROMPTS.items()]
    features: dict[str, Any] = {
        "bot_user": {"display_name": _handle(name), "always_online": True},
        "app_home": {
            "home_tab_enabled": True,
            "messages_tab_enabled": True,
            "messages_tab_read_only_enabled": False,
        },
        "agent_view": {"agent_description": _DESCRIPTION, "suggested_prompts": prompts},
    }
    oauth: dict[str, Any] = {"scopes": {"bot": scopes(code_channels)}}
    request_url, commands_url = {}, {}
    if public_url:
        base = public_url.rstrip("/")
        request_url = {"request_url": base + EVENTS_PATH}
        commands_url = {"slash_command_url": base + EVENTS_PATH}
        oauth["redirect_urls"] = [base + REDIRECT_PATH]
    if code_channels:
        features["code_channels"] = {"enabled": True, **commands_url}
    return {
        "display_information": {"name": name, "description": _DESCRIPTION},
        "features": features,
        "oauth_config": oauth,
        "settings": {
            "event_subscriptions": {**request_url, "bot_events": list(EVENTS)},
            "interactivity": {"is_enabled": True, **request_url},
            "socket_mode_enabled": not public_url,
            "org_deploy_enabled": True,
            "token_rotation_enabled": False,
        },
    }


def hooks(haltwire: Sequence[str], manifest_options: Sequence[str]) -> dict[str, Any]:
    """`.slack/hooks.json`. `slack run` gives `start` SLACK_BOT_TOKEN and SLACK_APP_TOKEN."""
    return {
        "hooks": {
            "get-manifest": shlex.join([*haltwire, "slack", "manifest", *manifest_options]),
            "start": shlex.join([*haltwire, "slack", "serve"]),
        },
        "config": {"sdk-managed-connection-enabled": True},
    }


def _handle(name: str) -> str:
    """A bot's name takes fewer characters than an app's."""
    return re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip("-") or "haltwire"
