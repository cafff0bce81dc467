"""The servers behind the gateway, kept in step with the policy file."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field

from haltwire.kernel.errors import Refused, SetupError
from haltwire.kernel.globs import Globs
from haltwire.kernel.registry import InForce
from haltwire.runtime.mcp.children import Children, Program
from haltwire.runtime.mcp.links import Link
from haltwire.runtime.mcp.remote import Remote
from haltwire.runtime.mcp.spelling import filled
from haltwire.runtime.outbound import Outbound
from haltwire.runtime.policies.compiling import BadField
from haltwire.runtime.policies.loading import configured_file
from haltwire.runtime.settings import Settings
from haltwire.wire.policies import McpServer, PolicyFile

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Server:
    name: str
    """Empty for the one at `/mcp`, which words its refusals as RiskKernel does."""
    link: Link
    read_only: Collection[str] = ()
    allowlist: Globs = field(default_factory=Globs)
    trusts_hints: bool = False
    token: object = field(default_factory=object)
    """Stands for it in a cache, which must not keep its link alive."""

    def offers(self, tool: str) -> bool:
        return not self.allowlist or tool in self.allowlist

    def lists(self, tool: str, rules: InForce) -> bool:
        allowlists = (bundle.allowlist for bundle in rules.bundles if not bundle.watching)
        return self.offers(tool) and all(tool in each for each in allowlists if each)


def check_variables(settings: Settings) -> None:
    """Raises `SetupError`."""
    for entry in configured_file(settings).mcp_servers:
        try:
            filled(entry, settings.mcp.variables)
        except BadField as bad:
            raise SetupError(_unusable(entry, bad)) from None


class Servers:
    def __init__(self, settings: Settings) -> None:
        self._settings = mcp = settings.mcp
        self.children = Children(mcp.max_processes, mcp.idle_s)
        self._outbound = Outbound()
        self._entries: dict[str, McpServer] = {}
        self._ready: dict[str, Server] = {}
        self._programs: dict[str, Program] = {}
        if mcp.upstream:
            link = Remote(self._outbound, mcp.upstream, {})
            self._ready[""] = Server("", link, mcp.read_only, Globs(mcp.allowlist))
        try:
            self.reload(configured_file(settings))
        except SetupError as error:  # A worker can be replaced while the file is broken.
            log.error("No named MCP server is served until the policy file is fixed: %s", error)

    @property
    def names(self) -> set[str]:
        return {*self._ready, *self._entries}

    def named(self, name: str) -> Server:
        if server := self._ready.get(name):
            return server
        if entry := self._entries.get(name):
            try:
                return self._ready.setdefault(name, self._prepare(entry))
            except BadField as bad:
                raise Refused("provider_error", _unusable(entry, bad)) from None
        problem = f"No MCP server is named {name[:64]!r}" if name else "No server is set for /mcp"
        raise Refused("not_found", f"{problem}. Ask the operator for its address.")

    def reload(self, file: PolicyFile) -> None:
        """A running process is kept unless the way to start it has changed."""
        earlier, self._entries = self._entries, {entry.name: entry for entry in file.mcp_servers}
        for name, entry in earlier.items():
            if (now := self._entries.get(name)) != entry:
                self._ready.pop(name, None)
                is_same_program = now and _launch(now) == _launch(entry)
                if not is_same_program and (program := self._programs.pop(name, None)):
                    program.is_retired = True

    async def close(self) -> None:
        await self.children.close()
        await self._outbound.aclose()

    def _prepare(self, written: McpServer) -> Server:
        entry, hidden = filled(written, self._settings.variables)
        link: Link
        if entry.command:
            link = self._programs.setdefault(entry.name, Program(self.children, entry, hidden))
        else:
            link = Remote(self._outbound, entry.url, entry.headers)
        allowlist = Globs(entry.tool_allowlist)
        return Server(entry.name, link, frozenset(entry.read_only), allowlist, entry.trust_hints)


def _launch(entry: McpServer) -> object:
    return entry.command, entry.args, entry.env


def _unusable(entry: McpServer, bad: BadField) -> str:
    return f"The MCP server {entry.name!r} cannot be used. {bad.message}"
