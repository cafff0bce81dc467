"""Which variables the child must not have. A cap holds only on an agent with no key of its own."""

from collections.abc import Mapping

from haltwire.cli.remote import key_in
from haltwire.runtime.environment import PREFIXES, Environment
from haltwire.runtime.policies.loading import configured_file
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import KEY_PREFIX, OPERATOR_PREFIX, RUN_PREFIX

SHORTEST_SECRET = 12
"""Anything shorter is a placeholder, which other values may hold by chance."""

PROVIDER_KEYS = frozenset(
    {
        *("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"),
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_ADMIN_KEY"),
        *("ANTHROPIC_ADMIN_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_AWS_API_KEY"),
        *("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AZURE_API_KEY", "AZURE_AI_API_KEY"),
        *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
        *("AWS_SECURITY_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"),
        *("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
        *("GOOGLE_APPLICATION_CREDENTIALS", "OPENROUTER_API_KEY", "OLLAMA_API_KEY"),
        *("CEREBRAS_API_KEY", "CO_API_KEY", "COHERE_API_KEY", "DEEPSEEK_API_KEY"),
        *("FIREWORKS_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "MOONSHOT_API_KEY"),
        *("PERPLEXITY_API_KEY", "TOGETHER_API_KEY", "XAI_API_KEY", "AI_GATEWAY_API_KEY"),
    }
)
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
    secrets = [
        secret
        for secret in map(str.strip, known)
        if len(secret) >= SHORTEST_SECRET and not secret.startswith(RUN_PREFIX)
    ]
    return names | {
        name
        for name, value in variables.items()
        if any(secret in value for secret in (*secrets, KEY_PREFIX, OPERATOR_PREFIX))
    }


def _is_private_setting(name: str) -> bool:
    return name.startswith(PREFIXES) and name.partition("_")[2] not in HARMLESS_SETTINGS
