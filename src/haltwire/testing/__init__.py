"""Test agents against the real haltwire without a key or a network.

```python
with ScriptedProvider(Reply("Hello.")) as provider, Daemon(provider) as daemon:
    run_id = daemon.create_run(dollars=1)
    client = openai.OpenAI(base_url=f"{daemon.url}/r/{run_id}/v1", api_key="none")
```
"""

from haltwire.testing.daemon import Daemon
from haltwire.testing.provider import ScriptedProvider
from haltwire.testing.script import PRICES, RawReply, Received, Reply, ToolCall

__all__ = ["PRICES", "Daemon", "RawReply", "Received", "Reply", "ScriptedProvider", "ToolCall"]
