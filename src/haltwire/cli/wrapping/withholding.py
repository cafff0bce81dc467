"""Which variables the child must not have. A cap holds only on an agent with no key of its own."""

from collections.abc import Mapping

from haltwire.cli.remote import key_in
from haltwire.runtime.environment import PREFIXES, Environment
from haltwire.runtime.policies.loading import configured_file
from haltwire.runtime.settings import Settings
from haltwire.wire.secrets import PROVIDER_KEYS, carriers_of

HARMLESS_SETTINGS = frozenset(
    {
        *("DATA_DIR", "POLICY_FILE", "PRICING_FILE", "MEMORY_DIR", "SIGNING_KEY_FILE"),
        *("DEFAULT_DOLLARS", "APPROVAL_DEFAULT_SAFE", "APPROVAL_TTL_SECONDS"),
        *("MCP_ALLOWLIST", "MCP_READONLY", "MCP_APPROVAL_TIMEOUT"),
    }
)
"""What a nested `run` or `mcp` needs. The rest stay behind, so no new secret need be listed."""


def withheld(variables: Mapping[str, str], settings: Settings) -> set[str]:
    """Credentials go by their names, and by their values under any other name."""
    configured = {provider.api_key_env for provider in configured_file(settings).providers}
    keys = variables.keys() & (PROVIDER_KEYS | configured)
    names = keys | set(filter(_is_private_setting, variables))
    if settings.database_url:
        names |= variables.keys() & {"PGPASSWORD"}
    known = (
        *(variables[name] for name in keys),
        key_in(Environment(variables)),
        *(provider.api_key for provider in settings.providers.values()),
        *(settings.api_token, settings.operator_token, settings.database_url),
    )
    return names | carriers_of(known, variables)


def _is_private_setting(name: str) -> bool:
    return name.startswith(PREFIXES) and name.partition("_")[2] not in HARMLESS_SETTINGS
