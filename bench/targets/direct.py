"""No proxy: the mock itself. Measured as a target, it shows the harness's own floor."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bench.server import ROOT, Launch, free_port, fresh_home, serving
from bench.targets.target import Target


class Direct(Target):
    name = "direct"

    def prepare(self) -> str:
        return "the mock alone"

    def launch(self, home: Path, upstream: str) -> Launch:
        return _mock()


@asynccontextmanager
async def mock_upstream() -> AsyncIterator[str]:
    """Run the mock in a process of its own, and give its address."""
    with fresh_home() as home:
        async with serving(_mock(), home) as server:
            yield f"http://127.0.0.1:{server.port}"


def _mock() -> Launch:
    port = free_port()
    return Launch([sys.executable, "-m", "bench.mock", str(port)], {"PYTHONPATH": str(ROOT)}, port)
