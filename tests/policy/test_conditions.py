import random
import subprocess
import sys
from contextlib import suppress

import cel
import pytest

from haltwire.kernel.conditions import Condition, Facts, Undecided
from haltwire.kernel.verdicts import Action, Situation


def holds(source, **arguments):
    situation = Situation(name="nightly", dollars=1.5, tools={"ls": 2}, marks=frozenset({"m"}))
    return Condition(source).holds(Facts(Action(arguments=arguments), situation))


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    "source",
    [
        'args.a.contains("rm") && has(args.b) && !has(args.c)',
        '"b" in args && args["b"][0] == 1 && args.size() == 2 && args.a != ""',
        r'args.a.matches(r"^é\s+rm") && !args.a.matches("^rm") && args.a.matches("\\brm\\b")',
        'args.a.matches( // why "not"\n"""(?i)RM""" ) && "x.matches(y)" != \'"\'',
        "args.b.exists(tool, tool == 2) && args.b.map(x, x * 2) == [2, 4] && tool == ''",
        'run.dollars > 1 && run.tools.ls == 2 && "m" in run.marks && run["name"] == "nightly"',
        "type(args.a) == string && 2 in (args.b)",
    ],
)
def test_a_condition_sees_the_call_and_the_run(source):
    assert holds(source, a="é rm -rf", b=[1, 2])
    assert not holds(f"!({source})", a="é rm -rf", b=[1, 2])


def test_conditions_that_share_an_action_keep_their_own_patterns():
    facts = Facts(Action(tool="ab"), Situation())

    assert [Condition(f'tool.matches("{p}")').holds(facts) for p in "axb"] == [True, False, True]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("arg.a == 1", "`arg` is not a variable. Write `args`"),
        ("args.b.all(x, true) && x", "`x` is not a variable"),
        ("run.dolars > 1", "Write `dollars`"),
        ('tool.startswith("a")', "Write `startsWith`"),
        ("tool.matches(args.pattern)", "fixed pattern"),
        ('tool.matches("a" + tool)', "fixed pattern"),
        ('tool.matches(b"a")', "fixed pattern"),
        ('tool.matches("(?=a)")', "RE2"),
        (r'tool.matches("\d")', 'as r"'),
        ("tool = 1", "does not parse at 1:6"),
        ("(" * 1000 + "true" + ")" * 1000, "does not parse"),
        ("tool", "neither true nor false"),
        ("run.dollars * 2 > 1", "wrong types"),
        ('run.marks.contains("a")', '"NAME" in run.marks'),
    ],
    ids=lambda value: value[:20],
)
def test_a_condition_that_cannot_work_is_refused_when_it_is_loaded(source, complaint):
    with pytest.raises(ValueError) as error:
        Condition(source)

    assert complaint in str(error.value)


@pytest.mark.parametrize(
    ("source", "value", "why"),
    [
        ("args.b == 1", 1, "not there"),
        ("args.a", "yes", "neither true nor false"),
        ('args.a.matches("a") == true', ["a"], "not of the kind"),
        ("args.a == 1", 10**400, "not of the kind"),
        ("args.a == 1", "\ud800", "not of the kind"),
        ("args.a + 1 > 0", 2**63 - 1, "not of the kind"),
        ("args.a == 1", nested(5000), "nested too deeply"),
        ("args.a.all(x, x == 0)", [0] * 21_000, "too large"),
        ("args.a.all(x, x in args.a)", [0] * 300, "too long"),
        ("args.a.all(x, x.all(y, y in x))", [[0] * 300], "too long"),
        ("size(args.a.filter(x, true)) > 0", [0] * 300, "too long"),
        ("size(args.a.map(x, args.a)) > 0", [0] * 50, "too long"),
        ("args.a.all(x, args.a.all(y, x == y))", [0] * 50, "too long"),
        ("args.a.all(x, args.a[0].contains(x))", ["x" * 10**6, *"x" * 99], "too long"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and value.isascii() else "",
)
def test_input_that_a_condition_cannot_take_leaves_it_undecided(source, value, why):
    with pytest.raises(Undecided, match=why):
        holds(source, a=value)


def test_input_within_the_limits_or_unread_is_no_obstacle():
    assert holds("args.a.all(x, x == 0)", a=[0] * 19_000, b=nested(5000), c=10**400)
    assert holds("args.a.all(x, x in args.a)", a=[0] * 140)
    assert holds("args.a.all(x, args.a.all(y, x == y))", a=[0] * 25)
    assert not holds('args.a.matches("^(a+)+$")', a="a" * 10**6 + "!")


def test_rewriting_and_trimming_never_change_an_answer():
    dice = random.Random(1)
    terms = [
        *("has(args.a)", "has(args.b.a)", "'a' in args", "size(args) > 1", "args.a == args.b"),
        *('args.a.matches("^a")', "args . b.matches('b|1')", "args.exists(k, args[k] == 1)"),
        *("args.b.exists(args, args == 1)", "args.b.all(x, has(args.a))", "(args).a == 'ab'"),
    ]
    values = ["ab", "b", 1, [1], {"a": 1}, None]
    answers = []
    for _ in range(400):
        source = dice.choice([" && ", " || ", " == "]).join(f"({t})" for t in dice.sample(terms, 2))
        arguments = {key: dice.choice(values) for key in dice.sample("abc", dice.randint(0, 3))}
        ours = theirs = None
        with suppress(Undecided):
            ours = holds(source, **arguments)
        with suppress(KeyError, TypeError, RuntimeError):
            theirs = cel.evaluate(source, {"args": arguments})
        assert ours == theirs, (source, arguments)
        answers.append(ours)

    assert set(answers) == {True, False, None}


def test_the_evaluator_is_loaded_when_needed_and_without_its_shell():
    code = (
        "import sys, haltwire.runtime.policies.file, haltwire.kernel.conditions as conditions\n"
        "assert not {'cel', 're2'} & set(sys.modules)\n"
        "conditions.Condition('true')\n"
        "assert 'prompt_toolkit' not in sys.modules"
    )

    assert subprocess.run([sys.executable, "-c", code], env={}).returncode == 0
