"""The variables that hold credentials, which a governed child process must not inherit."""

from collections.abc import Iterable, Mapping

KEY_PREFIX = "hw_key_"
RUN_PREFIX = "hw_run_"
OPERATOR_PREFIX = "hw_op_"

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


def carriers_of(known: Iterable[str], variables: Mapping[str, str]) -> set[str]:
    """Those that hold one of these secrets, or any key of haltwire's, whatever their names."""
    secrets = [
        secret
        for secret in map(str.strip, known)
        if len(secret) >= SHORTEST_SECRET and not secret.startswith(RUN_PREFIX)
    ]
    return {
        name
        for name, value in variables.items()
        if any(secret in value for secret in (*secrets, KEY_PREFIX, OPERATOR_PREFIX))
    }
