"""What the harness needs to know about a proxy, and what it can do with one that has started."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.harness.rounds import Cost, Turn
from bench.harness.server import Launch, Server, launch_module
from bench.traffic.load import Calls
from bench.traffic.workloads import Workload


class Target(ABC):
    name: str
    is_peer = False
    path_prefix = ""
    model_prefix = ""
    translation_headers: Mapping[str, str] | None = None
    """What sends a call to a provider of the other format. None if that is not set up."""

    def prepare(self) -> str:
        """Install the proxy if it is missing, and return its version."""
        return "from this checkout"

    @abstractmethod
    def launch(self, home: Path, upstream: str) -> Launch:
        """Write any configuration into `home`, and say how to start in front of `upstream`."""

    async def begin(self, port: int, upstream: str, policy: str) -> dict[str, str]:
        """Get a started proxy ready for calls, and return the headers that they carry."""
        return {}

    async def audit(self, calls: Calls) -> None:
        """Fail unless the proxy's own records, if it keeps any, show the calls made."""
        return


class Direct(Target):
    """No proxy: the mock itself, which shows the harness's own floor."""

    name = "direct"

    def launch(self, home: Path, upstream: str) -> Launch:
        return launch_module("bench.traffic.mock")


@dataclass(frozen=True)
class Gateway:
    target: Target
    server: Server
    upstream: str

    async def calls(self, workload: Workload, policy: str = "") -> Calls:
        """On haltwire they have a run of their own, under the bundle that `policy` names."""
        target, port = self.target, self.server.port
        headers = await target.begin(port, self.upstream, policy)
        if workload.foreign_model:
            headers |= target.translation_headers or {}
        return Calls(workload, port, headers, target.path_prefix, target.model_prefix)

    async def turn(self, workload: Workload, policy: str = "") -> Turn:
        calls = await self.calls(workload, policy)

        async def one_round(seconds: float) -> Cost:
            cost = await calls.round(seconds, self.server.cpu_seconds)
            await self.target.audit(calls)
            return cost

        return one_round
