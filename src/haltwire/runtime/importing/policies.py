"""RiskKernel's bundles as ours. One that cannot be read blocks every tool, and allows none."""

import re

from msgspec import DecodeError, json
from msgspec.structs import replace

from haltwire.kernel.accounts import Budget
from haltwire.kernel.callers import OPERATOR
from haltwire.kernel.configuring import PutPolicy
from haltwire.kernel.errors import Refused
from haltwire.kernel.globs import to_regex
from haltwire.kernel.importing import ImportPolicy
from haltwire.kernel.money import to_dollars
from haltwire.kernel.registry import DEFAULT_BUNDLE
from haltwire.runtime.importing.cleaning import Cleaner
from haltwire.runtime.policies.loading import put_policy
from haltwire.store.connection import Row
from haltwire.wire import fields
from haltwire.wire.policies import ApprovalPolicy, ApprovalRule, Policy, Rule

_UNREADABLE = "RiskKernel's copy of this policy could not be read. Store it again."


def import_policy(row: Row, clean: Cleaner, default: Budget) -> ImportPolicy:
    name, allowlist, gates, created, updated, *limits = row
    name = clean.id(name)
    clean.where = f"policy {name}"
    budget = clean.budget(limits, default)
    bare = Policy(
        name,
        fields.Budget(budget.tokens, float(to_dollars(budget.nanos)), budget.loops, budget.seconds),
    )
    if name == DEFAULT_BUNDLE:
        clean.warn(
            "A policy named `default` applies to every run here. Rename it if it should not."
        )
    try:
        put = _with_tools(bare, clean.text(allowlist), clean.text(gates), clean)
    except (DecodeError, RecursionError, Refused):
        clean.warn("A policy's tools or rules were unreadable, so it now blocks every tool.")
        rule = Rule(name="unreadable", stage="call", then="block", reason=_UNREADABLE)
        put = put_policy(OPERATOR, replace(bare, rules=[rule]))
    # With no usable time, it counts as older than any that is here.
    updated_us = clean.time(updated, 1)
    return ImportPolicy(put, clean.time(created, updated_us), updated_us)


def _with_tools(policy: Policy, allowlist: str, gates: str, clean: Cleaner) -> PutPolicy:
    tools = json.decode(allowlist or "[]", type=list[str] | None) or []
    rules = []
    for rule in json.decode(gates or "[]", type=list[ApprovalRule] | None) or []:
        if rule.tool or rule.side_effect:
            rules.append(ApprovalRule(_glob(rule.tool, clean), _glob(rule.side_effect, clean)))
        else:
            clean.warn("An approval rule was empty. It gated nothing, and was dropped.")
    policy = replace(
        policy,
        tool_allowlist=[_glob(tool, clean) for tool in tools],
        approval_policy=ApprovalPolicy(rules),
    )
    return put_policy(OPERATOR, json.decode(json.encode(policy), type=Policy))  # Checks lengths.


def _glob(glob: str, clean: Cleaner) -> str:
    try:
        to_regex(glob)
    except ValueError:
        clean.warn("A glob was malformed, and now matches only the name that is spelt like it.")
        return re.sub(r"[*?\[\\]", r"\\\g<0>", glob)
    return glob
