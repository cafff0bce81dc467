"""What the operator has set up: keys, teams and policy bundles.

They change seldom and are read by every call, so each process keeps a `Registry` of them. Every
change moves `Control.version`, and a hold that was asked for under an older one is not placed. So
a change binds the very next call, on every process.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from haltwire.kernel.accounts import NO_LIMITS, Budget, Run
from haltwire.kernel.errors import Refused
from haltwire.kernel.policy import Bundle
from haltwire.kernel.redaction import Detector

DEFAULT_BUNDLE = "default"
INHERITED = -1
"""A key's budget that is whatever the daemon's settings say."""


class Control(Struct, frozen=True, gc=False):
    """The one row that every transaction reads."""

    version: int = 0
    signals: int = 0
    """Moves whenever something happens that a call in flight or a long poll should hear of."""
    stopped_us: int = 0


class Key(Struct):
    id: str
    digest: str
    """The SHA-256 of the token, which is itself never stored."""
    role: str
    team: str = ""
    policy: str = ""
    daily_nanos: int = INHERITED
    monthly_nanos: int = INHERITED
    created_us: int = 0
    revoked_us: int = 0
    public_key: str = ""
    """Ed25519, in base64. A key that has one is good only for requests that are signed."""
    did: str = ""


class RunToken(Struct):
    id: str
    """The SHA-256 of the token."""
    run_id: str
    key: str
    key_digest: str
    """A run's token is good only for as long as the one of its key is."""


class Team(Struct):
    id: str
    daily_nanos: int = 0
    monthly_nanos: int = 0


class StoredPolicy(Struct):
    id: str
    spec_json: str
    created_us: int
    updated_us: int


class Terms(Struct, frozen=True, gc=False):
    """What holds for every call under one key."""

    limits_nanos: tuple[int, ...]
    """In the order of `period_ids`."""
    team: str = ""
    policy: str = ""


class InForce(Struct, frozen=True):
    bundles: list[Bundle]
    waivers: list[Bundle]
    """Those that the operator attached. An agent cannot pick itself a more lenient one."""

    @property
    def redactions(self) -> frozenset[Detector]:
        return frozenset(detector for bundle in self.bundles for detector in bundle.redactions)


class Registry(Struct, frozen=True, kw_only=True):
    version: int = 0
    default_budget: Budget = NO_LIMITS
    default_terms: Terms = Terms((0, 0))
    default_safe: bool = True
    key_terms: Mapping[str, Terms] = {}
    bundles: Mapping[str, Bundle | None] = {}
    """None for a stored bundle that this release cannot read."""
    bears_on_models: bool = False
    """If no bundle does, the proxy need not ask which are in force."""

    def terms(self, key: str) -> Terms:
        return self.key_terms.get(key, self.default_terms)

    def bundle(self, name: str) -> Bundle:
        if (bundle := self.bundles.get(name)) is None:
            problem = "cannot be read by this haltwire" if name in self.bundles else "is not known"
            raise Refused("unknown_policy", f"The policy {name!r} {problem}. Ask the operator.")
        return bundle

    def budget_for(
        self, key: str, asked: Budget | None = None, policy: str = "", *, is_pool: bool = False
    ) -> Budget:
        """A new run's limits. Every bundle that applies caps them, whatever was asked for."""
        ceiling = NO_LIMITS
        for name in () if is_pool else self._attached_to(key):
            ceiling = ceiling.within(self.bundle(name).budget)
        named = self.bundle(policy).budget if policy else NO_LIMITS
        if asked is None and named == NO_LIMITS:
            return ceiling.over(self.default_budget)
        return named.within(asked or NO_LIMITS).within(ceiling)

    def in_force(self, key: str, family: Sequence[Run]) -> InForce:
        """Rules only add up: the default bundle, the key's, and each of the family's."""
        vouched = [*self._attached_to(key), *(r.policy for r in family if r.by_operator)]
        names = dict.fromkeys([*vouched, *(run.policy for run in family)])
        bundles = [self.bundle(name) for name in names if name]
        return InForce(bundles, [bundle for bundle in bundles if bundle.name in vouched])

    def _attached_to(self, key: str) -> list[str]:
        names = (DEFAULT_BUNDLE if DEFAULT_BUNDLE in self.bundles else "", self.terms(key).policy)
        return [name for name in names if name]
