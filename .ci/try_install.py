"""Use an installed haltwire that has the extra named, or `none`. `.ci/installs` runs this."""

import os
import re
import subprocess
import sys
import urllib.error
import urllib.request
from functools import partial
from importlib.metadata import metadata
from importlib.resources import files
from pathlib import Path

from haltwire.testing import Daemon, ScriptedProvider
from haltwire.testing.script import PRICES


def run(*words, **variables):
    """Its output, whether or not it fails. The status is the first line."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(words, env=os.environ | variables, text=True, timeout=300, **pipes)
    return f"status {done.returncode}\n{done.stdout}"


def fetch(opener, url, body=None, kind="application/json"):
    try:
        reply = opener.open(urllib.request.Request(url, body, {"Content-Type": kind}), timeout=60)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    return f"status {reply.status}\n{reply.read().decode()}"


def expect(said, *parts):
    if not all(part in said for part in parts):
        sys.exit(f"Expected {parts}, and got:\n{said}")


def post(path, body, kind="application/json", **settings):
    prices = {"bedrock/test-msg": PRICES["test-msg"]}
    with ScriptedProvider(prices=prices) as provider:
        settings = {name: value.format(provider.url) for name, value in settings.items()}
        with Daemon(provider, settings) as daemon:
            return fetch(urllib.request.build_opener(), daemon.url + path, body, kind) + daemon.log


def postgres():
    return run("haltwire", "runs", "list", HALTWIRE_DATABASE_URL=f"host={Path.home()}")


def bedrock():
    body = b'{"model": "bedrock/test-msg", "messages": [{"role": "user", "content": "Hi"}]}'
    return post("/v1/chat/completions", body)


def otel():
    settings = {
        "HALTWIRE_OTEL_INGRESS_ENABLED": "true",
        "OTEL_EXPORTER_OTLP_ENDPOINT": "{}",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
    }
    return post("/v1/traces", b"", "application/x-protobuf", **settings)


def adapter(extra):
    return run("python", "-I", "-c", f"import haltwire.adapters.{extra.replace('-', '_')}")


USES = {
    "bedrock": (bedrock, "status 200"),
    "openbox": (partial(adapter, "agent_rt.openbox"), "status 0"),
    "otel": (otel, "status 200"),
    "postgres": (postgres, "The ledger cannot be used"),  # The driver looks for a server.
    "slack": (partial(run, "haltwire", "slack", "serve"), "SLACK_BOT_TOKEN"),
}
"""What needs each extra, and what it says if it has it. Any other extra is an adapter's."""


def use_of(extra):
    if extra.startswith("slack,"):
        backend = extra.removeprefix("slack,")
        return partial(run, "haltwire", "slack", "demo", "--backend", backend), "status 0"
    return USES.get(extra, (partial(adapter, extra), "status 0"))


def try_the_console():
    with ScriptedProvider() as provider, Daemon(provider) as daemon:
        daemon.create_run("first")
        settings = daemon.environment | {"HALTWIRE_PORT": daemon.url.rpartition(":")[2]}
        link = run("haltwire", "console", "--no-browser", **settings).split()[-1]
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        fetch(browser, link)
        expect(overview := fetch(browser, f"{daemon.url}/admin"), "first", "console.css")
        for path in {*re.findall(r'(?:href|src)="(/admin[^"#]*)', overview), "/openapi.json"}:
            expect(fetch(browser, daemon.url + path), "status 200")


def try_the_core():
    expect(str(list(files("haltwire").iterdir())), "site-packages", "py.typed")
    expect(run("haltwire", "demo"), "status 0", "hash chain intact")
    expect(run("haltwire", "init"), "status 0")
    expect(run("haltwire", "run", "--", "true"), "status 0")
    expect(run("haltwire", "audit", "verify"), "status 0")
    expect(run("haltwire", "doctor"), "status 0")
    expect(run("haltwire", "doctor", HALTWIRE_DEFAULT_PROVIDER="bedrock"), "'.[bedrock]'")
    expect(run("haltwire", "slack", "demo"), "'.[slack]'")
    expect(run("haltwire", "slack", "manifest"), "status 0")
    try_the_console()
    for extra in set(metadata("haltwire").get_all("Provides-Extra")) - {"dev"}:
        first = "agent-rt" if extra == "openbox" else extra  # That one is met first.
        expect(use_of(extra)[0](), f"pip install '.[{first}]'")


def try_extra(extra):
    use, wanted = use_of(extra)
    expect(said := use(), wanted)
    if "pip install" in said or "No spans" in said:
        sys.exit(f"The extra is not enough:\n{said}")


os.chdir(Path.home())
try_the_core() if sys.argv[1] == "none" else try_extra(sys.argv[1])
