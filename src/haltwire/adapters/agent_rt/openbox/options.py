"""The options of the OpenBox back end, and the configuration that they resolve to."""

import logging
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from openbox_core.config import HitlConfig, OpenBoxConfig

from haltwire import __version__

log = logging.getLogger("openbox_agentrt")

POLL_S = 5.0

_IS_THE_CHECK = "has no effect: that event is the check, and checks cannot be switched off"
_WHEN_OFF = {
    "send_llm_start_event": _IS_THE_CHECK,
    "send_tool_start_event": _IS_THE_CHECK,
    "send_llm_end_event": "leaves the server with no usage to charge",
    "send_tool_end_event": "leaves the server with no results to judge, so it may refuse a model",
}


@dataclass(frozen=True, kw_only=True)
class OpenBoxAgentRTOptions:
    """A connection option that is None comes from OPENBOX_AGENTRT_*, or else from OPENBOX_*."""

    api_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    agent_name: str | None = None
    agent_did: str | None = None
    agent_private_key: str | None = field(default=None, repr=False)
    on_api_error: str | None = None
    """In the end, `fail_closed`."""
    governance_timeout: float | None = None
    """In the end, 30 s."""
    session_id: str | None = None
    task_queue: str = "agentrt"
    tool_type_map: Mapping[str, str] = field(default_factory=dict)
    skip_tool_types: Collection[str] = frozenset()
    side_effects: Mapping[str, str] = field(default_factory=dict)
    send_run_start_event: bool = True
    send_run_end_event: bool = True
    send_llm_start_event: bool = True
    send_llm_end_event: bool = True
    send_tool_start_event: bool = True
    send_tool_end_event: bool = True
    approval_poll_interval_seconds: float | None = None
    approval_max_wait_seconds: float | None = 3600.0
    instrument_io: bool = False
    """Have HTTP, database and file work inside a call judged too. It patches the whole process."""

    @property
    def poll_s(self) -> float:
        given = self.approval_poll_interval_seconds
        return POLL_S if given is None else given

    def warn_of_switches(self) -> None:
        for name, effect in _WHEN_OFF.items():
            if not getattr(self, name):
                log.warning("`%s=False` %s.", name, effect)

    def config(self) -> OpenBoxConfig:
        wait_s = self.approval_max_wait_seconds
        return OpenBoxConfig.resolve(
            env_prefix="OPENBOX_AGENTRT",
            environ={"OPENBOX_ON_API_ERROR": "fail_closed", **os.environ},
            api_url=self.api_url,
            api_key=self.api_key,
            agent_name=self.agent_name,
            agent_did=self.agent_did,
            agent_private_key=self.agent_private_key,
            on_api_error=self.on_api_error,
            timeout_seconds=self.governance_timeout,
            sdk_engine="agentrt",
            sdk_version=__version__,
            hitl=HitlConfig(
                poll_interval_ms=int(1000 * self.poll_s),
                max_wait_ms=None if wait_s is None else max(int(1000 * wait_s), 1),
            ),
        )
