"""The real `haltwire serve`, in a process of its own, in front of a scripted provider."""

import json
import re
import site
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from haltwire.testing.provider import ScriptedProvider

START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 60


class Daemon:
    """It inherits no environment, so it sees no real key, and its ledger is temporary.

    `settings` are extra environment variables. Give several daemons one `HALTWIRE_DATA_DIR` to
    have them share a ledger.
    """

    url: str
    process: "subprocess.Popen[bytes]"

    def __init__(self, provider: ScriptedProvider, settings: Mapping[str, str] = {}) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="haltwire-")
        home = Path(self._home.name)
        (home / "prices.json").write_text(json.dumps(provider.prices))
        self._log = home / "daemon.log"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.environment = {
            "HOME": str(home),
            "HALTWIRE_DATA_DIR": str(home / "data"),
            "HALTWIRE_PORT": "0",
            "HALTWIRE_PRICING_FILE": str(home / "prices.json"),
            "HALTWIRE_OPENAI_BASE_URL": provider.url,
            "HALTWIRE_ANTHROPIC_BASE_URL": provider.url,
            "HALTWIRE_BEDROCK_BASE_URL": provider.url,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "made-up-aws-id",
            "AWS_SECRET_ACCESS_KEY": "made-up-aws-secret",
            "AWS_EC2_METADATA_DISABLED": "true",
            "OPENAI_API_KEY": "made-up-openai-key",
            "ANTHROPIC_API_KEY": "made-up-anthropic-key",
            # The fresh HOME would hide packages that were installed under the real one.
            "PYTHONUSERBASE": site.getuserbase(),
            **settings,
        }

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self._home.cleanup()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._home:
            self.stop()

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def start(self) -> None:
        """Start it, or start it again on the same ledger."""
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "haltwire", "serve"],
                env=self.environment,
                cwd=self._home.name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        give_up = time.monotonic() + START_TIMEOUT_S
        while not (listening := re.search(r"listening on (\S+) ", self.log)):
            if self.process.poll() is not None or time.monotonic() > give_up:
                self.kill()
                raise RuntimeError(f"haltwire did not start:\n{self.log}")
            time.sleep(0.01)
        self.url = listening[1]

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(STOP_TIMEOUT_S)
        finally:
            self.kill()

    def kill(self) -> None:
        """kill -9."""
        self.process.kill()
        self.process.wait()

    def create_run(self, name: str = "", **budget: float) -> str:
        return str(self.request("/v1/runs", {"name": name, "budget": budget or None})["id"])

    def request(self, path: str, body: object = None) -> Any:
        """GET, or POST if there is a body. Raises `urllib.error.HTTPError` on a refusal."""
        data = None if body is None else json.dumps(body).encode()
        token = self.environment.get("HALTWIRE_API_TOKEN", "")
        request = urllib.request.Request(self.url + path, data, {"X-Haltwire-Key": token})
        with self._opener.open(request, timeout=60) as reply:
            return json.load(reply)
