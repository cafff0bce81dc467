"""Run in a process of its own, since instrumenting I/O patches the whole of one."""

import asyncio
import builtins
import json
import sys

from openbox_core.errors import OpenBoxError

from haltwire.adapters.agent_rt import create_openbox_agentrt
from tests.adapters.agent_rt.agents import AGENT, Model, Tools, asking, call, loop_of, reply


async def outcome(governance, path):
    def write():
        with open(path, "w") as file:
            file.write("written")

    model = Model(reply(call()))
    loop = loop_of(model, Tools(work=write), error_behavior="return_error")
    try:
        ending = (await governance.govern_loop(loop).run(AGENT, asking())).termination_reason
    except OpenBoxError as error:
        ending = type(error).__name__
    return ending, len(model.requests)


async def main():
    seen, bare = {}, builtins.open
    async with await create_openbox_agentrt():
        seen["patched by default"] = builtins.open is not bare
    async with await create_openbox_agentrt(instrument_io=True, on_api_error="fail_open") as owner:
        try:
            await create_openbox_agentrt(instrument_io=True)
        except OpenBoxError as error:
            seen["second owner"] = str(error)
        await (await create_openbox_agentrt()).aclose()
        for path in sys.argv[1:]:
            seen[path] = await outcome(owner, path)
    seen["patched afterwards"] = builtins.open is not bare
    print(json.dumps(seen))


asyncio.run(main())
