import re
from enum import StrEnum

import pytest
from msgspec import Struct

from haltwire.kernel.errors import SetupError
from haltwire.runtime.policies.file import read_policy_file
from haltwire.runtime.policies.nodes import parse
from haltwire.runtime.policies.shaping import Shaper
from haltwire.wire.fields import Budget

HEAD = "schemaVersion: 1\npolicies:\n  - name: a\n"
CLEAN = f"""{HEAD}    mode: watch
    allowUnbounded: true
    redact: [email]
    rules:
      - name: r
        when: |
          tool == "x"
        then: block
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "policy.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_policy_file(path)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n# Ours.\n---\n" + CLEAN.replace("\n", " \t\n\n", 5) + "---\n",
        re.sub(r"\w+:|watch|true|email|block", lambda word: word[0].upper(), CLEAN),
        CLEAN.replace("true", "yes").replace(": 1", ': "1"'),
        CLEAN + "    budget:\n    toolAllowlist: ~\n    repeatLimit: null\nteams:\n",
    ],
    ids=["windows", "spacing", "upper-case", "spellings", "empty-keys"],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved) == read(CLEAN)


def test_a_value_is_read_as_its_field_wants(read):
    names = ["no", "on", "123", "null", "1e3", "010", "1:30", "2027-01-01"]
    budget = "{tokens: 1e6, dollars: .50, loops: 1_000, seconds: '60'}"

    (policy,) = read(
        f"{HEAD}    toolAllowlist: [{', '.join(names)}]\n    budget: {budget}"
    ).policies

    assert policy.tool_allowlist == names
    assert policy.budget == Budget(tokens=10**6, dollars=0.5, loops=1000, seconds=60)


def test_a_merge_gives_way_to_the_mappings_own_keys(read):
    more = "    budget: &b {loops: 1, dollars: 2}\n  - {name: b, budget: {loops: 9, <<: *b}}"

    assert read(HEAD + more).policies[1].budget == Budget(dollars=2, loops=9)


def test_a_sign_that_is_spelt_out_is_no_slip(read):
    globs = r"['a\|b', 'a[,]b', 'a\$', '[^a]', Search the web]"
    when = r"""tool.matches(r"\ba") || tool.matches("\\ba\x08") || "a.b" in run.marks // "\b" """
    rules = f"    rules:\n      - name: r\n        then: block\n        when: {when}"

    assert read(f"{HEAD}    toolAllowlist: {globs}\n{rules}").policies[0].rules


def test_a_file_may_hold_only_teams(read):
    assert read("schemaVersion: 1\nteams: [{name: t, dailyDollars: 5}]").teams[0].daily_dollars == 5


@pytest.mark.parametrize(
    ("last_lines", "complaint"),
    [
        ("toolAlowlist: [a]", "Did you mean `toolAllowlist`?"),
        ("Name: b", "also on line 3"),
        ("toolAllowlist: shell", "Write it as `[a, b]`"),
        ("toolAllowlist: [[a]]", "cannot be a list"),
        ("toolAllowlist: [a,\n  b", "not YAML"),
        ("toolAllowlist: [*_file]", "as an alias"),
        ("toolAllowlist: &a [*a]", "as an alias"),
        ("toolAllowlist:\n  - a\n  - b[", "never closes"),
        ("toolAllowlist: " + "[" * 40 + "]" * 40, "nested more than 32"),
        ("budget:\n  dollars: -1", "0 or more"),
        ("budget: {dollars: $2}", "bare number"),
        ("budget: {dollars: .inf}", "bare number"),
        ("budget: {dollars: 1e999}", "or less"),
        ("budget: {loops: 010}", "octal"),
        ("budget: {loops: 1.5}", "whole number"),
        ("budget: {tokens: 1.000}", "whole number"),
        ("budget:\n  tokens: 1,000", "bare number"),
        ("budget: {<<: 1}", "merges mappings"),
        ("budget: {{a}: 1}", "A key cannot be"),
        ("toolAllowlist: [\u201ca\u201d]", "curly quotes"),
        ("allowUnbounded: maybe", "true or false"),
        ("createdAt: soon", "createdAt"),
        ("mode: \x07", "control character"),
        ("redact: [emial]", "Did you mean `email`?"),
        ("redact:\n  - {name: n, pattern: '('}", "RE2"),
        ("approvalPolicy:\n  requireFor:\n    - {}", "gates nothing"),
        ("rules:\n  - name: r", "has no `then`"),
        ("rules:\n  - name: r\n    then: deny", "allow, approve, block, halt, redact"),
        ("rules:\n  - name: r\n    then: block\n    when: tol == 'a'", "Write `tool`"),
        ("rules:\n  - name: r\n    then: block\n    when: ! has(args.a)", "as a tag"),
        ("rules:\n  - name: r\n    then: block\n    when:", "is blank"),
        ("rules:\n  - name: r\n    then: block\n    tool: null", "Remove it, or quote it"),
        ("rules:\n  - name: r\n    then: block\n    mark: a b", "Make it match"),
        ("rules:\n  - name: r\n    then: block\n    tool: []", "length >= 1"),
        ("rules:\n  - name: r\n    then: block\n    tool:\n    - a\n    - b[", "never closes"),
        ("rules:\n  - name: r\n    then: block\n    tool: a|b", "an item of its own in a list"),
        ("rules:\n  - name: r\n    then: block\n    tool: a, b", "or write `\\,`"),
        ("rules:\n  - name: r\n    then: block\n    tool: '{a,b}'", "a name with `{`"),
        ("rules:\n  - name: r\n    then: block\n    tool: ^a$", "matches the whole name"),
        ("rules:\n  - name: r\n    then: block\n    tool: 'a '", "a stray space"),
        ("rules:\n  - name: r\n    then: block\n    tool: a\xa0", "no-break space"),
        ("rules:\n  - name: r\n    then: block\n    when: tool.matches('a\\b')", r"Write r'a\b'"),
        ("rules:\n  - name: r\n    then: block\n    when: \"tool.matches(r'\\b')\"", "single"),
        ("rules:\n  - name: r\n    then: block\n    when: ('a|b' in run.marks)", "No mark can"),
        ('rules:\n  - {name: r, then: redact, redact: [{name: n, pattern: "a\\b"}]}', "backspace"),
        ('redact:\n  - name: n\n    pattern: "\\bE-[0-9]+"', "backspace"),
        ('redact:\n  - name: n\n    pattern: "E-\\d+"', "double each backslash"),
        ('redact:\n  - name: n\n    pattern: "C:\\Users"', "double each backslash"),
        ("toolAllowlist:\n  - a\n  - b, c", "a name with `,`"),
        ("unattended: [a|b]", "a name with `|`"),
        ("approvalPolicy:\n  requireFor:\n    - tool: a|b", "a name with `|`"),
        ("approvalPolicy:\n  requireFor:\n    - sideEffect: a, b", "a name with `,`"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_mistake_in_a_bundle_is_named_with_its_line(read, last_lines, complaint):
    text = HEAD + "".join(f"    {line}\n" for line in last_lines.split("\n"))

    with pytest.raises(SetupError) as error:
        read(text)

    assert f"policy.yaml, line {len(text.splitlines())}: " in str(error.value)
    assert complaint in str(error.value)


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("# Nothing.\n", "line 1: The file is empty"),
        ("schemaVersion: 1\npolicies:\n", "line 1: The file defines nothing"),
        ("policies: []", "line 1: The file has no `schemaVersion`"),
        ("\nschemaVersion: 2", "line 2: `schemaVersion`"),
        (HEAD + "  - name: a", "line 4: `policies[1].name`: 'a' is used twice"),
        (HEAD + "teams:\n- name: t\n- name: t", "line 6: `teams[1].name`"),
        (HEAD + "\tmode: watch", "line 4: This line is indented with a tab"),
        (HEAD.replace(" 1", "\xa01"), "line 1: This line has a no-break space"),
        (HEAD + "    rules:\n    - name: r\n\xa0\xa0then: block", "line 6: This line has a no-"),
        (HEAD + "  - name: Default", "line 4: `name`: Only `default` applies"),
        (HEAD + "  - name: 'DEFAULT '", "Write `default`, or choose another name"),
        (HEAD + "mcpServers:\n- {name: s, command: c, toolAllowlist: [a|b]}", "line 5: `toolAl"),
        (f"```yaml\n{HEAD}```", "line 1: This is a Markdown fence"),
        (HEAD + "---\n" + HEAD, "line 5: A second document"),
        (HEAD.encode() + b"# caf\xe9", "line 4: This is not UTF-8"),
        ("a0: &a0 x\n" + ALIASES, "line 6: There are over 100,000 values"),
        ("#" * 2**21, "larger than 1 MiB"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_mistake_in_the_whole_file_is_named(read, content, complaint):
    with pytest.raises(SetupError, match=re.escape(complaint)):
        read(content)


def test_any_struct_can_be_read():
    class Transport(StrEnum):
        HTTP = "http"

    class Server(Struct):
        transport: Transport
        command: tuple[str, ...]
        env: dict[str, str]

    text = "a: {Transport: HTTP, command: [sleep, 010], env: {Debug: no, DEBUG: 1.10}}"

    assert Shaper().read(parse(text), dict[str, Server]) == {
        "a": Server(Transport.HTTP, ("sleep", "010"), {"Debug": "no", "DEBUG": "1.10"})
    }
