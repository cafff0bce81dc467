"""No proxy: the mock itself. Measured as a target, it shows the harness's own floor."""

from pathlib import Path

from bench.harness.server import Launch, launch_module
from bench.targets.target import Target


class Direct(Target):
    name = "direct"

    def launch(self, home: Path, upstream: str) -> Launch:
        return launch_module("bench.traffic.mock")
