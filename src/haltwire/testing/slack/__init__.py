"""Slack on loopback, for testing an app through the real Slack SDK without an account.

```python
async with Slack() as slack:
    ...  # Start the app with `slack.environment()`.
    await slack.connected()
    request = await slack.mention("What does this repository do?")
    reply = await slack.wait_for_message(slack.general, thread=request)
```
"""

from haltwire.testing.slack.courier import Delivery
from haltwire.testing.slack.double import Slack
from haltwire.testing.slack.faults import Stall
from haltwire.testing.slack.records import Call, Happening, Notification
from haltwire.testing.slack.screenplay import Screenplay, call
from haltwire.testing.slack.switches import Switches
from haltwire.testing.slack.things import (
    Canvas,
    Channel,
    File,
    Message,
    Session,
    User,
    View,
    Workspace,
)

__all__ = [
    "Call",
    "Canvas",
    "Channel",
    "Delivery",
    "File",
    "Happening",
    "Message",
    "Notification",
    "Screenplay",
    "Session",
    "Slack",
    "Stall",
    "Switches",
    "User",
    "View",
    "Workspace",
    "call",
]
