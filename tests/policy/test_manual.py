"""The manual says what the code does."""

import re
from typing import get_args

import pytest

from haltwire.kernel.policy import judge
from haltwire.kernel.scanner import BUILT_IN
from haltwire.kernel.verdicts import Action, Io, Situation, Stage
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.runtime.policies.file import read_policy_file
from haltwire.wire.policies import BuiltInPattern, Policy, Rule
from tests.support.manual import blocks, page


@pytest.fixture
def examples(tmp_path):
    files = blocks("policy.md", "yaml")
    paths = [tmp_path / f"{index}.yaml" for index in range(len(files))]
    for path, block in zip(paths, files, strict=True):
        path.write_text(block)
    return paths


def test_the_examples_do_what_they_say(examples):
    bundles = {p.name: compile_bundle(p) for e in examples for p in read_policy_file(e).policies}

    def ask(name, run=None, **action):
        chosen = [bundles[name]]
        return judge(Action(**action), Situation(**run or {}), chosen, [], default_safe=True)

    assert ask("default", tool="shell", arguments={"command": "rm -rf /"}).rule == "no-wipe"
    marks = ask("support", tool="read_file", arguments={"path": "/customers/1"}).marks
    assert ask("support", tool="send_mail").rule == ask("support", tool="refund").rule == ""
    assert ask("support", {"marks": marks}, tool="send_mail").rule == "no-mail-after-customers"
    assert ask("support", tool="shell", arguments={"command": "sudo ls"}).rule == "sudo"
    assert ask("support", {"tools": {"refund": 3}}, tool="refund").rule == "three-refunds"
    assert ask("support", stage=Stage.RESULT, tool="search").rule == "tickets"
    assert ask("support", {"dollars": 2.0}, stage=Stage.PROMPT, model="opus").rule == "costly-model"
    for rule, io in (
        ("our-hosts", Io(kind="http", host="paste.example")),
        ("read-only", Io(kind="db", operation="DROP")),
        ("outside-work", Io(kind="file", operation="write", path="/etc/hosts")),
    ):
        assert ask("contained", stage=Stage.IO, tool="report", io=io).rule == rule


def test_every_key_and_built_in_pattern_is_explained():
    keys = {*Policy.__struct_encode_fields__, *Rule.__struct_encode_fields__, *BUILT_IN}

    assert keys - set(re.findall(r"`(\w+)`", page("policy.md"))) == {"createdAt", "updatedAt"}
    assert set(get_args(BuiltInPattern)) == set(BUILT_IN)
