"""The back end on `openbox_core`, for any server that speaks OpenBox's protocol."""

from haltwire.adapters.extras import needs_extra

with needs_extra("openbox"):
    from haltwire.adapters.agent_rt.openbox.governance import (
        OpenBoxAgentRTGovernance,
        create_openbox_agentrt,
    )
    from haltwire.adapters.agent_rt.openbox.options import OpenBoxAgentRTOptions

__all__ = ["OpenBoxAgentRTGovernance", "OpenBoxAgentRTOptions", "create_openbox_agentrt"]
