"""Governance by an OpenBox server, and its factory."""

from typing import Any

from openbox_core.errors import OpenBoxConfigError
from openbox_core.instrumentation.shared import get_hook_runtime
from openbox_core.runtime import OpenBoxRuntime

from haltwire.adapters.agent_rt.governance import Governance
from haltwire.adapters.agent_rt.openbox.channel import Channel
from haltwire.adapters.agent_rt.openbox.options import OpenBoxAgentRTOptions
from haltwire.adapters.agent_rt.openbox.runs import OpenBoxRun


class OpenBoxAgentRTGovernance(Governance, Channel):
    """A `runtime` that is given is used as it is, with its own identity and configuration."""

    def __init__(
        self, options: OpenBoxAgentRTOptions | None = None, *, runtime: OpenBoxRuntime | None = None
    ) -> None:
        options = options or OpenBoxAgentRTOptions()
        if options.instrument_io and get_hook_runtime():
            raise OpenBoxConfigError(
                "This process's I/O is instrumented already, and a second owner would silence the "
                "first. Close that one, or leave out `instrument_io`."
            )
        Governance.__init__(self, options.skip_tool_types, options.side_effects)
        Channel.__init__(self, options, runtime)
        options.warn_of_switches()
        if options.instrument_io:
            self.runtime.install_instrumentation()

    def _new_run(self) -> OpenBoxRun:
        return OpenBoxRun(self)

    async def _disconnect(self) -> None:
        await self.runtime.aclose()


async def create_openbox_agentrt(
    *,
    api_url: str | None = None,
    api_key: str | None = None,
    agent_name: str | None = None,
    validate: bool = True,
    **options: Any,
) -> OpenBoxAgentRTGovernance:
    """`options` are those of `OpenBoxAgentRTOptions`. `validate` has the server check the key."""
    governance = OpenBoxAgentRTGovernance(
        OpenBoxAgentRTOptions(api_url=api_url, api_key=api_key, agent_name=agent_name, **options)
    )
    try:
        if validate:
            await governance.runtime.client.avalidate_api_key()
    except BaseException:
        await governance.aclose()
        raise
    return governance
