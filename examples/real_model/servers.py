"""Run llama-server and haltwire on loopback, with none of the user's settings or keys."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

import model
import pricing

HOST = "127.0.0.1"
CONTEXT_TOKENS = 4096
START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 10
LOG_TAIL_LINES = 20


class StartupError(Exception):
    """A server could not be set up or did not become ready."""


@contextmanager
def llama_server(program: Path, weights: Path, home: Path) -> Iterator[str]:
    """Serve the model and yield its URL."""
    port = _free_port()
    url = f"http://{HOST}:{port}"
    command = [
        str(program),
        *("--model", str(weights), "--alias", model.NAME),
        *("--host", HOST, "--port", str(port), "--offline"),
        *("--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1", "--threads", "1"),
        *("--temp", "0"),
    ]
    with _serving("llama-server", command, {}, home, f"{url}/health"):
        yield url


@contextmanager
def haltwire_daemon(model_url: str, home: Path) -> Iterator[str]:
    """Price the model, put a daemon with an empty ledger in front of it, and yield its URL."""
    settings = {
        "HALTWIRE_DATA_DIR": str(home / "data"),
        "HALTWIRE_OPENAI_BASE_URL": model_url,
        "HALTWIRE_ANTHROPIC_BASE_URL": model_url,
        "OPENAI_API_KEY": "made-up-openai-key",
        "ANTHROPIC_API_KEY": "made-up-anthropic-key",
    }
    _price_model(settings, home)
    port = _free_port()
    url = f"http://{HOST}:{port}"
    command = [sys.executable, "-m", "haltwire", "serve", "--port", str(port)]
    with _serving("haltwire", command, settings, home, f"{url}/healthz"):
        yield url


def _price_model(settings: dict[str, str], home: Path) -> None:
    command = [
        *(sys.executable, "-m", "haltwire", "prices", "set", model.NAME),
        *("--input", str(pricing.INPUT_RATE), "--output", str(pricing.OUTPUT_RATE)),
        *("--cache-read", str(pricing.CACHE_READ_RATE), "--context", str(CONTEXT_TOKENS)),
    ]
    result = subprocess.run(
        command, env={"HOME": str(home), **settings}, cwd=home, capture_output=True, text=True
    )
    if result.returncode != 0:
        raise StartupError(f"`haltwire prices set` failed:\n{result.stdout}{result.stderr}")


@contextmanager
def _serving(
    name: str, command: list[str], settings: dict[str, str], home: Path, health_url: str
) -> Iterator[None]:
    log_path = home / f"{name}.log"
    with log_path.open("wb") as log:
        # The working directory changes too, or the daemon would read the user's `.env`.
        process = subprocess.Popen(
            command, env={"HOME": str(home), **settings}, cwd=home, stdout=log, stderr=log
        )
    try:
        if not _becomes_ready(process, health_url):
            tail = log_path.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
            raise StartupError("\n".join([f"{name} did not start. Its log ends:", *tail]))
        yield
    finally:
        process.terminate()
        try:
            process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _becomes_ready(process: subprocess.Popen[bytes], health_url: str) -> bool:
    deadline = time.monotonic() + START_TIMEOUT_S
    with httpx.Client(trust_env=False) as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if http.get(health_url).is_success:
                    return True
            time.sleep(0.1)
    return False


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])
