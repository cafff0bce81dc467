"""Every example in the manual is run, or is checked as far as a fragment can be."""

import ast
import asyncio
import json
import re
import shlex
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from itertools import takewhile

import jsonschema_rs
import pytest
import typer
import yaml

from haltwire.cli import build_app
from haltwire.cli.slack.configuration import read_config
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.runtime.policies.file import read_policy_file
from haltwire.runtime.prices.file import read_prices
from tests.support.databases import on_sqlite
from tests.support.manual import PAGES, blocks, everywhere, page, prose

CLI = typer.main.get_command(build_app())
NUMBERS = {"N": "1", "STEP": "1"}
"""Placeholders that a reader would replace with one."""


def command_lines(script):
    """What follows each `haltwire` that a shell would start."""
    start = r"(?:^|^\$ |\$\(|&& |; )(?:\w+=\S+ )*haltwire (.*)"
    for line in re.findall(start, script.replace("\\\n", ""), re.MULTILINE):
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        yield [NUMBERS.get(word, word) for word in takewhile(lambda w: w[0] not in "|&;>)", words)]


def resolve(words):
    command = CLI
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def test_every_command_line_is_one_that_haltwire_takes():
    lines = [line for _, code in everywhere("sh", "console") for line in command_lines(code)]

    assert len(lines) > 40
    for line in lines:
        command, rest = resolve(line)
        command.make_context(shlex.join(line), rest)


def test_every_command_and_option_that_is_mentioned_exists():
    mentions = [m for path in PAGES for m in re.findall(r"`haltwire ([a-z][^`]*)`", prose(path))]

    assert len(mentions) > 100
    for mention in mentions:
        command, rest = resolve(mention.split())
        named = re.findall(r"--[\w-]+", " ".join(takewhile(lambda word: word != "--", rest)))
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert set(named) <= {*known, "--help"}, mention


def test_every_policy_file_is_valid_and_fits_the_published_schema(tmp_path):
    schema = jsonschema_rs.validator_for(json.loads(page("policy.schema.json")))
    documents = [(code, yaml.safe_load(code)) for _, code in everywhere("yaml")]
    files = [(code, document) for code, document in documents if "schemaVersion" in document]

    assert len(files) > 5
    for code, document in files:
        (tmp_path / "file.yaml").write_text(code)
        for bundle in read_policy_file(tmp_path / "file.yaml").policies:
            compile_bundle(bundle)
        schema.validate(document)
    assert not schema.is_valid({"schemaVersion": 1, "policies": [{"name": "a", "rule": []}]})


def test_every_file_of_the_slack_agents_is_valid(tmp_path):
    files = [yaml.safe_load(code) for name, code in everywhere("yaml") if name.startswith("slack")]

    assert files
    for file in files:
        whole = {"repositories": file} if isinstance(file, list) else file
        if "schemaVersion" not in whole:
            (tmp_path / "slack.yaml").write_text(yaml.safe_dump(whole))
            read_config(tmp_path / "slack.yaml")


def test_all_json_parses_and_the_price_file_is_valid(tmp_path):
    (tmp_path / "prices.json").write_text(blocks("prices.md", "json")[0])

    assert all(json.loads(code) for _, code in everywhere("json"))
    assert len(read_prices(tmp_path / "prices.json")) == 2


@pytest.mark.parametrize(("name", "code"), everywhere("python"), ids=lambda text: text[:20])
def test_python_compiles_and_imports_only_what_haltwire_has(name, code):
    tree = compile(code, name, "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)

    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(module, names) if module.startswith("haltwire.adapters."):
                # Importing it would load its framework, which takes seconds.
                source = find_spec(module).loader.get_source(module)
                assert all(re.search(rf"\b{each.name}\b", source) for each in names)
            case ast.ImportFrom(module, names) if module.startswith("haltwire"):
                assert all(hasattr(import_module(module), each.name) for each in names)
            case ast.Attribute(ast.Name("haltwire"), attribute):
                assert hasattr(import_module("haltwire"), attribute)


def test_the_scripted_providers_example_runs():
    subprocess.run([sys.executable, "-c", blocks("testing.md", "python")[0]], env={}, check=True)


@on_sqlite
async def test_the_sdks_first_example_deploys_once_its_last_approves(haltwire, monkeypatch):
    monkeypatch.setenv("HALTWIRE_URL", haltwire.url)
    monkeypatch.setenv("HALTWIRE_KEY", haltwire.operator_token)
    releasing, *_, approving = blocks("sdk.md", "python")

    def write_notes(client):
        return client.responses.create(model="test-chat", input="Notes, please.").output_text

    given = {"write_notes": write_notes}
    await asyncio.gather(
        asyncio.to_thread(exec, releasing, given),
        asyncio.to_thread(exec, f"import haltwire\n{approving}", {}),
    )

    run = (await haltwire.operator.get("/v1/runs/release-42")).json
    assert (given["notes"], run["status"], run["usage"]["loops"]) == ("ok", "completed", 1)
