"""A policy file as it would stand among the stored bundles, less what the record cannot test."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from haltwire.kernel.globs import Globs
from haltwire.kernel.policy import Bundle
from haltwire.kernel.registry import Registry
from haltwire.kernel.verdicts import Stage
from haltwire.runtime.policies.compiling import compile_bundle
from haltwire.runtime.roster import read_roster
from haltwire.runtime.settings import Settings
from haltwire.store.connection import Connection
from haltwire.store.tables import POLICIES
from haltwire.wire.policies import Policy, PolicyFile


class Candidate(NamedTuple):
    registry: Registry
    names: frozenset[str]
    """The bundles that the file has."""
    untested: frozenset[tuple[str, str]]
    """By bundle and name, the rules that need a prompt or a result, which are not stored."""
    server_allowlists: Mapping[str, Globs]


def candidate_of(db: Connection, settings: Settings, file: PolicyFile) -> Candidate:
    """The file's bundles count as enforced, since the question is what they would do."""
    registry, policies = read_roster(db, settings, []).registry, file.policies
    stored = [
        json.decode(policy.spec_json, type=Policy)
        for policy in POLICIES.select(db, "")
        if registry.bundles.get(policy.id)
    ]
    bundles: dict[str, Bundle | None] = {**registry.bundles}
    untested: dict[str, set[str]] = {}
    for policy in (*stored, *(replace(policy, mode="enforce") for policy in policies)):
        untested[policy.name] = names = _needing_text(compile_bundle(policy))
        rules = [rule for rule in policy.rules if rule.name not in names]
        bundles[policy.name] = compile_bundle(replace(policy, rules=rules))
    return Candidate(
        replace(registry, bundles=bundles),
        frozenset(policy.name for policy in policies),
        frozenset((bundle, rule) for bundle, rules in untested.items() for rule in rules),
        {server.name: Globs(server.tool_allowlist) for server in file.mcp_servers},
    )


def _needing_text(bundle: Bundle) -> set[str]:
    names = {"repeatLimit"} if bundle.repeat_limit else set()
    for stage, rules in bundle.rules.items():
        for rule in rules:
            if stage is Stage.RESULT or (rule.condition and "prompt" in rule.condition.variables):
                names.add(rule.name)
    return names
