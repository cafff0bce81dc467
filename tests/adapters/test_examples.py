"""Each framework's example, run in this process so that its imports are paid for once."""

import asyncio
import os
import runpy
from pathlib import Path

import pytest

from haltwire.testing import Reply, ToolCall
from tests.adapters.drivers import FRAMEWORKS
from tests.support.databases import on_sqlite

pytestmark = on_sqlite

EXAMPLES = Path(__file__).parents[2] / "examples"
PRICES = {name: {"inputPerM": 1, "outputPerM": 5} for name in ("gpt-4o-mini", "claude-haiku-4-5")}
WEATHER = ToolCall("weather", {"city": "Oslo"})
CALLS = {
    "autogen": WEATHER,
    "claude_agent_sdk": ToolCall("Glob", {"pattern": "*.txt"}),
    "crewai": WEATHER,
    "langchain": WEATHER,
    "llama_index": WEATHER,
    "openai_agents": WEATHER,
    "pydantic_ai": WEATHER,
}


@pytest.mark.parametrize("framework", [name for name in FRAMEWORKS if name in CALLS])
async def test_the_example_uses_its_tool_and_says_what_it_spent(
    start, provider, monkeypatch, tmp_path, capsys, framework
):
    daemon = await start(PRICES)
    provider.script = [Reply("Looking.", tool_call=CALLS[framework]), Reply("Leave it at home.")]
    (tmp_path / "Sunny in Oslo.txt").touch()
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if not name.startswith("CREWAI_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "HOME": str(tmp_path),
        "PATH": os.defpath,
        "HALTWIRE_URL": daemon.url,
        "OPENAI_BASE_URL": f"{provider.url}/v1",
        "OPENAI_API_BASE": f"{provider.url}/v1",
        "OPENAI_API_KEY": "made-up",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }.items():
        monkeypatch.setenv(name, value)

    await asyncio.to_thread(runpy.run_path, str(EXAMPLES / f"with_{framework}.py"))

    assert f"Leave it at home.\nSpent ${float(provider.bill)}" in capsys.readouterr().out
    assert b"Sunny in Oslo." in provider.calls[1].body
