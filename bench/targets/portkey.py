"""Portkey's open-source gateway on Node.js, headless. It keeps no ledger."""

import subprocess
from pathlib import Path
from types import MappingProxyType

from bench.harness.server import WORK, Launch, free_port
from bench.targets.install import npm_install, program
from bench.targets.target import Target

_VERSION = "1.15.2"
_FOLDER = WORK / f"portkey-{_VERSION}"
# With later releases of these three, the gateway cannot stream.
_HONO = {"hono": "4.9.7", "@hono/node-server": "1.13.7", "@hono/node-ws": "1.2.0"}
# The gateway listens on every interface and has no setting for that.
_LISTEN_ON_LOOPBACK = """
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, port, "127.0.0.1", rest.find((each) => typeof each === "function"));
};
"""


class Portkey(Target):
    name = "Portkey"
    is_peer = True
    translation_headers = MappingProxyType({"x-portkey-provider": "anthropic"})

    def prepare(self) -> str:
        node = subprocess.check_output([program("node"), "--version"], text=True).strip()
        npm_install(_FOLDER, {"@portkey-ai/gateway": _VERSION, **_HONO})
        return f"{_VERSION} (Node.js {node})"

    def launch(self, home: Path, upstream: str) -> Launch:
        preload = home / "loopback.cjs"
        preload.write_text(_LISTEN_ON_LOOPBACK)
        gateway = _FOLDER / "node_modules/@portkey-ai/gateway/build/start-server.js"
        port = free_port()
        return Launch(
            [program("node"), "--require", preload, gateway, f"--port={port}", "--headless"],
            {"NODE_ENV": "production"},
            port,
        )

    async def begin(self, port: int, upstream: str, policy: str) -> dict[str, str]:
        return {"x-portkey-provider": "openai", "x-portkey-custom-host": f"{upstream}/v1"}
