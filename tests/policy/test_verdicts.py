import msgspec
import pytest

from haltwire.kernel.accounts import Budget
from haltwire.kernel.errors import Refused
from haltwire.kernel.policy import judge
from haltwire.kernel.redaction import Detector
from haltwire.kernel.verdicts import Action, Effect, Situation, Stage, Verdict
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.wire.policies import Policy


def bundle(name="p", **fields):
    return compile_bundle(msgspec.convert({"name": name, **fields}, Policy))


def rule(then="block", name="r", **fields):
    return {"name": name, "then": then, **fields}


def ask(*bundles, marks=(), **action):
    situation = Situation(marks=frozenset(marks))
    return judge(Action(**action), situation, bundles, bundles, default_safe=True)


def test_an_allowlist_blocks_calls_to_other_tools():
    listed = bundle(toolAllowlist=["shell", "read_*"])

    assert ask(listed, tool="shell") == ask(listed, tool="read_file") == Verdict()
    assert ask(listed, stage=Stage.PROMPT) == ask(bundle(), tool="deploy") == Verdict()
    blocked = ask(listed, tool="deploy")
    assert (blocked.effect, blocked.policy, blocked.rule) == (Effect.BLOCK, "p", "toolAllowlist")


def test_either_half_of_an_approval_rule_gates_a_call_even_if_it_is_unattended():
    gates = {"requireFor": [{"tool": "deploy", "sideEffect": "*write*"}]}
    gated = bundle(approvalPolicy=gates, unattended=["*"])

    assert ask(gated, tool="deploy").rule == "approvalPolicy"
    assert ask(gated, tool="save", side_effect="fs.write").effect is Effect.APPROVE
    assert ask(gated, tool="save", side_effect="send") == ask(gated, tool="") == Verdict()


def test_only_the_operators_bundles_spare_a_side_effect_its_approval():
    action, lax = Action(tool="save", side_effect="write"), [bundle(unattended=["save"])]

    assert judge(action, Situation(), lax, [], default_safe=True).rule == "sideEffect"
    assert judge(action, Situation(), lax, lax, default_safe=True) == Verdict()
    assert judge(action, Situation(), [], [], default_safe=False) == Verdict()
    assert ask(side_effect="READ") == ask(side_effect="None") == Verdict()


def test_the_strictest_verdict_wins_and_carries_every_redaction_and_mark():
    first = bundle("a", redact=["email"], rules=[rule("allow", mark="seen")])
    own = [{"name": "id", "pattern": r"ID\d+"}]
    second = bundle("b", rules=[rule("redact", redact=own), rule("approve", "ask", reason="Wait.")])
    masked = frozenset({Detector("email"), Detector("id", r"ID\d+")})

    expected = Verdict(Effect.APPROVE, "b", "ask", "Wait.", ("seen",), redact=masked)
    assert ask(first, second) == ask(second, first) == expected
    assert ask(first).effect is Effect.REDACT


def test_repeating_a_call_halts_at_the_limit():
    assert ask(bundle(repeatLimit=3), repeats=2) == ask(bundle(), repeats=99) == Verdict()
    assert ask(bundle(repeatLimit=3), repeats=3).effect is Effect.HALT


def test_among_equals_the_rule_written_first_is_named():
    rules = [rule(name="other", tool="x"), rule(name="glob", tool="s*"), rule(name="any")]

    assert ask(bundle(rules=rules), tool="shell").rule == "glob"
    assert ask(bundle(rules=rules), tool="ls").rule == "any"


def test_a_watch_bundle_changes_nothing_and_says_what_it_would_have_done():
    settings = {"budget": {"loops": 1}, "unattended": ["*"], "redact": ["ip"]}
    watch = bundle(mode="watch", allowUnbounded=True, toolAllowlist=["ls"], **settings)

    verdict = ask(watch, tool="rm")

    assert msgspec.structs.replace(verdict, watched=None) == Verdict()
    assert (verdict.watched.effect, verdict.watched.rule) == (Effect.BLOCK, "toolAllowlist")
    assert ask(watch, tool="ls", side_effect="write").effect is Effect.APPROVE
    assert ask(watch, bundle(rules=[rule("halt")]), tool="rm").watched is None
    assert (watch.budget, watch.redactions, watch.allow_unbounded) == (Budget(), frozenset(), False)


def test_a_watch_bundles_marks_trip_no_enforced_rule():
    after = rule(name="after", tool="mail", when='"read" in run.marks')
    watch = bundle(mode="watch", rules=[rule("allow", tool="cat", mark="read"), after])
    enforced = bundle(rules=[after, rule(name="any", tool="mail", when="size(run.marks) > 0")])

    verdict = ask(watch, enforced, tool="mail", marks=ask(watch, tool="cat").marks)

    assert (verdict.effect, verdict.watched.rule) == (Effect.ALLOW, "after")


@pytest.mark.parametrize(
    ("fields", "stages"),
    [
        ({"when": 'result == "" && tool == ""'}, ["result"]),
        ({"tool": "*", "when": 'prompt == ""'}, ["call"]),
        ({"when": 'sideEffect == "" && model == ""'}, ["call"]),
        ({"when": 'model != "tool"'}, ["prompt"]),
        ({"when": "!has(run.metadata.result)"}, ["prompt", "call"]),
        ({"when": "run.tools.all(tool, tool != '') // not the result"}, ["prompt", "call"]),
        ({"tool": "*", "stage": "result"}, ["result"]),
        ({"tool": "*", "when": 'io.host == ""'}, ["io"]),
    ],
)
def test_a_rule_judges_the_stages_that_it_speaks_of(fields, stages):
    one = bundle(rules=[rule(**fields)])
    flags = (one.judges_prompts, one.judges_calls, one.judges_results, one.rules[Stage.IO])

    assert [stage for stage in Stage if ask(one, stage=stage).effect] == stages
    assert [stage for stage, flag in zip(Stage, flags, strict=True) if flag] == stages
    assert one.reads_prompt == ("prompt" in fields.get("when", ""))


def test_only_what_can_stop_an_undeclared_call_makes_a_bundle_judge_calls():
    assert bundle(toolAllowlist=["a"]).judges_calls
    assert bundle(approvalPolicy={"requireFor": [{"tool": "a"}]}).judges_calls
    assert not bundle(approvalPolicy={"requireFor": [{"sideEffect": "a"}]}).judges_calls


def test_a_rule_that_cannot_be_evaluated_blocks_whatever_its_verdict():
    verdict = ask(bundle(rules=[rule("allow", when="args.n > 1", mark="m")]), arguments={"n": "x"})

    assert (verdict.effect, verdict.rule, verdict.marks) == (Effect.BLOCK, "r", ())
    assert "could not be evaluated" in verdict.reason


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"toolAllowlist": ["a", "b["]}, "toolAllowlist[1]"),
        ({"unattended": ["["], "mode": "watch"}, "unattended[0]"),
        ({"approvalPolicy": {"requireFor": [{}]}}, "approvalPolicy.requireFor[0]"),
        ({"approvalPolicy": {"requireFor": [{"sideEffect": "["}]}}, "requireFor[0].sideEffect"),
        ({"redact": ["ip", {"name": "n", "pattern": "("}]}, "redact[1]"),
        ({"rules": [rule(), rule()]}, "rules[1].name"),
        ({"rules": [rule(tool="[")]}, "rules[0].tool"),
        ({"rules": [rule(when="1 +")]}, "rules[0].when"),
        ({"rules": [rule("redact")]}, "rules[0].then"),
        ({"rules": [rule("allow", redact=["ip"])]}, "rules[0].redact"),
        ({"rules": [rule(tool="a", stage="prompt")]}, "rules[0].stage"),
        ({"rules": [rule(when="result == ''", stage="call")]}, "rules[0].stage"),
    ],
)
def test_a_bundle_that_cannot_work_is_refused_by_its_field(fields, field):
    with pytest.raises(Refused) as refusal:
        bundle(**fields)

    assert refusal.value.code == "bad_request"
    assert f"{field}`" in refusal.value.message
