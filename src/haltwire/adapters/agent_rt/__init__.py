"""Agent-RT under governance.

```python
async with await create_governance(dollars=2) as governance:
    result = await governance.govern_loop(loop).run(agent, messages)
```

The wrappers are written once, over `RunState` and `Row`. `create_governance` puts haltwire's own
client behind them. `create_openbox_agentrt` puts OpenBox's there, and only it imports that.
"""

from typing import TYPE_CHECKING

from haltwire.adapters.extras import needs_extra

with needs_extra("agent-rt"):
    from haltwire.adapters.agent_rt.governance import Governance
    from haltwire.adapters.agent_rt.loop import GovernedAgentLoop
    from haltwire.adapters.agent_rt.native import HaltwireGovernance, create_governance
    from haltwire.adapters.agent_rt.providers import (
        GovernedModelProvider,
        GovernedStreamingModelProvider,
    )
    from haltwire.adapters.agent_rt.runs import RunState, current_run, require_run
    from haltwire.adapters.agent_rt.tools import (
        GovernedToolExecutor,
        GovernedToolRegistry,
        govern_tool_call,
    )

if TYPE_CHECKING:
    from haltwire.adapters.agent_rt.openbox import (
        OpenBoxAgentRTGovernance as OpenBoxAgentRTGovernance,
    )
    from haltwire.adapters.agent_rt.openbox import OpenBoxAgentRTOptions as OpenBoxAgentRTOptions
    from haltwire.adapters.agent_rt.openbox import create_openbox_agentrt as create_openbox_agentrt

__all__ = [
    "Governance",
    "GovernedAgentLoop",
    "GovernedModelProvider",
    "GovernedStreamingModelProvider",
    "GovernedToolExecutor",
    "GovernedToolRegistry",
    "HaltwireGovernance",
    "RunState",
    "create_governance",
    "current_run",
    "govern_tool_call",
    "require_run",
]


def __getattr__(name: str) -> object:
    if name not in ("OpenBoxAgentRTGovernance", "OpenBoxAgentRTOptions", "create_openbox_agentrt"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from haltwire.adapters.agent_rt import openbox

    return getattr(openbox, name)
