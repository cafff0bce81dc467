"""The app's connection to Slack, over Socket Mode or HTTP. It knows nothing of sessions.

```python
async with open_transport(read_credentials(os.environ), folder) as transport:
    async with transport.serving(register_listeners):
        client = await transport.client(team_id)
```
"""

from haltwire.slack.transport.credentials import Credentials, read_credentials
from haltwire.slack.transport.transport import Transport, open_transport

__all__ = ["Credentials", "Transport", "open_transport", "read_credentials"]
