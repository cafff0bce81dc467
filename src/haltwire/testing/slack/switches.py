"""What differs between workspaces, and what Slack's reference leaves open."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(slots=True)
class Switches:
    """Any of these can be changed while the double runs."""

    code_channels: bool = True
    code_channels_off_for: set[str] = field(default_factory=set)
    """User ids."""
    sessions: bool = True
    """Whether `agents.sessions.*` works."""
    canvases: bool = True
    rate_limits: bool = False
    unlisted_app: bool = False
    """An app distributed outside the Marketplace reads 15 messages a call, once a minute."""

    copied_request: Literal["after", "before", "twice", "never"] = "after"
    """When a request is copied into its code channel, relative to the answer to `create`."""
    copy_author: Literal["requester", "bot"] = "requester"
    mention_first: bool = True
    """Whether `app_mention` comes before its twin `message`."""
    stop_has_thread_ts: bool = False
    """Whether a stop in a code channel names a thread."""
    archive_echoes: bool = True
    """Whether the app hears of its own archiving."""
    top_level_streams: bool = True
    stream_lifetime_s: float = 300
    view_label: Literal["label", "name"] = "label"
    """The field that holds a tab's name in `listViews`."""
    ack_timeout_s: float = 3
