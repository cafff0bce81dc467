"""What compiles, and yet cannot do what its writer meant.

Only a file or a request is checked for these. A bundle that is already stored works as it did.
"""

import re
from collections.abc import Iterator

from haltwire.kernel.expressions import tokens_of
from haltwire.kernel.globs import literals_of
from haltwire.kernel.registry import DEFAULT_BUNDLE
from haltwire.runtime.policies.compiling import BadField, compile_bundle, tools_of
from haltwire.wire.fields import HANDLE
from haltwire.wire.policies import BuiltInPattern, Pattern, Policy

_BACKSPACE_IN_CEL = re.compile(r"""['"](?:\\[^b]|[^\\])*+\\b""")
_PLAIN_TEXT = re.compile(r"""['"]([^\\'"]*)['"]""")
_QUOTED_BACKSPACE = (
    "in double quotes, `\\b` is a backspace and no word's edge. Put the whole value in single "
    "quotes, or in JSON write `\\\\b`"
)


def check_bundle(policy: Policy) -> None:
    """Raises `BadField`."""
    compile_bundle(policy)
    if policy.name != DEFAULT_BUNDLE and policy.name.strip().lower() == DEFAULT_BUNDLE:
        cause = f"only `{DEFAULT_BUNDLE}` applies to every run, and {policy.name!r} would not"
        raise BadField("name", f"{cause}. Write `{DEFAULT_BUNDLE}`, or choose another name")
    for field, glob in _globs(policy):
        check_glob(field, glob)
    _check_patterns("redact", policy.redact)
    for index, rule in enumerate(policy.rules):
        _check_patterns(f"rules[{index}].redact", rule.redact)
        _check_condition(f"rules[{index}].when", rule.when or "")


def check_glob(field: str, glob: str) -> None:
    """Raises `BadField`."""
    if glob != glob.strip() or not glob.isprintable():
        raise BadField(field, f"the glob {glob!r} has a stray space or an unseen character. Cut it")
    for sign in literals_of(glob):
        if sign in "|,{}":
            remedy = "Give each name an item of its own in a list"
        elif sign in "^$":
            remedy = "Remove it, since a glob matches the whole name"
        else:
            continue
        cause = f"the glob {glob!r} matches only a name with `{sign}` in it"
        raise BadField(field, f"{cause}. {remedy}, or write `\\{sign}` if that is meant")


def _globs(policy: Policy) -> Iterator[tuple[str, str]]:
    for field, globs in ("toolAllowlist", policy.tool_allowlist), ("unattended", policy.unattended):
        for index, glob in enumerate(globs):
            yield f"{field}[{index}]", glob
    for index, gate in enumerate(policy.approval_policy.require_for):
        yield f"approvalPolicy.requireFor[{index}].tool", gate.tool
        yield f"approvalPolicy.requireFor[{index}].sideEffect", gate.side_effect
    for index, rule in enumerate(policy.rules):
        yield from tools_of(f"rules[{index}]", rule).items()


def _check_patterns(field: str, items: list[BuiltInPattern | Pattern]) -> None:
    for index, item in enumerate(items):
        if isinstance(item, Pattern) and "\b" in item.pattern:
            raise BadField(f"{field}[{index}].pattern", _QUOTED_BACKSPACE)


def _check_condition(field: str, source: str) -> None:
    if "\b" in source:
        raise BadField(field, _QUOTED_BACKSPACE)
    tokens = tokens_of(source)
    for index, token in enumerate(tokens):
        if _BACKSPACE_IN_CEL.match(token):
            cause = f"in {token}, `\\b` is a backspace and no word's edge"
            raise BadField(field, f"{cause}. Write r{token}")
        is_mark = tokens[index + 1 : index + 5] == ["in", "run", ".", "marks"]
        if is_mark and (text := _PLAIN_TEXT.fullmatch(token)) and not re.search(HANDLE, text[1]):
            remedy = 'Ask for each by itself: `"a" in run.marks || "b" in run.marks`'
            raise BadField(field, f"no mark can be named {token}. {remedy}")
