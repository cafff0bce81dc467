"""What each framework's adapter adds to a step: a model call and a tool call."""

from functools import partial

import haltwire
from bench.harness.failure import require
from bench.harness.figures import Results
from bench.harness.lab import Lab
from bench.harness.rounds import one_at_a_time
from bench.harness.server import ROOT, run_command
from bench.targets.target import Gateway
from bench.traffic.frameworks import FRAMEWORKS, Framework, Job
from haltwire.testing import Received, Reply, ScriptedProvider, ToolCall

_STEPS = 10
_PROMPTS = {
    "Added to a step by an adapter, in ms": "Tidy up.",
    "Added to a step with 200 KB of history, in ms": "Tidy up. " * 22_000,
}
_CREWAI_PYTHON = ROOT / ".envs/crewai/bin/python"


async def measure(lab: Lab) -> None:
    provider = lab.stack.enter_context(ScriptedProvider())
    daemons = await lab.daemons(provider=provider)
    for name, framework in FRAMEWORKS.items():
        async with lab.attempt(name):
            await _measure(lab, name, framework, provider, daemons)
    if "CrewAI" not in FRAMEWORKS:
        await _in_crewai_environment(lab)


async def _measure(
    lab: Lab,
    name: str,
    framework: Framework,
    provider: ScriptedProvider,
    daemons: dict[str, Gateway],
) -> None:
    def script(_: Received) -> Reply:
        call = ToolCall(framework.tool, {"command": f"echo {len(provider.calls)}"})
        return Reply("On it.", tool_call=call if len(provider.calls) < _STEPS else None)

    async def drive(job: Job) -> None:
        provider.calls.clear()
        await framework.drive(job)
        require(len(provider.calls) == _STEPS, f"it took {len(provider.calls)} steps")

    async def govern(client: haltwire.AsyncClient, job: Job) -> None:
        async with client.run(dollars=1000) as run:
            await drive(job)
            require((await run.status()).usage.loops == _STEPS, "a step was not governed")

    provider.script = script
    for title, prompt in _PROMPTS.items():
        bare, governed = (Job(provider.url, prompt, each) for each in (False, True))
        turns = {"bare": one_at_a_time(partial(drive, bare), lambda: 0, _STEPS)}
        for database, daemon in daemons.items():
            client = haltwire.AsyncClient(daemon.server.url, "")
            run = partial(govern, await lab.stack.enter_async_context(client), governed)
            turns[database] = one_at_a_time(run, daemon.server.cpu_seconds, _STEPS)
        costs = await lab.compare(turns)
        for database in daemons:
            lab.record_step(title, name, database, costs[database].less(costs["bare"]))


async def _in_crewai_environment(lab: Lab) -> None:
    """Its pins clash with those of the others."""
    require(_CREWAI_PYTHON.exists(), "CrewAI is not installed. Run `make environments`.")
    home, options = lab.home(), lab.options
    command = [str(_CREWAI_PYTHON), "-m", "bench", "adapters", "--json=figures.json"]
    command += [f"--rounds={options.plan.rounds}", f"--seconds={options.plan.round_s}"]
    command += ["--databases", *options.databases]
    await run_command(command, {}, home)
    lab.results.figures += Results.read(home / "figures.json").figures
