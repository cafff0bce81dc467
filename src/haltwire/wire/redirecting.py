"""The variables that send each client's calls to haltwire."""

from collections.abc import Mapping

ENCLOSING_RUN = "HALTWIRE_ENCLOSING_RUN"
"""The token is no sign to go by: some agents hide keys from the commands that they run."""
DETOURS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
"""Each makes Claude Code ignore its base URL."""
MANAGED_BY_HOST = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"
"""Without it, a base URL in Claude Code's settings.json beats the environment."""


def redirected(variables: Mapping[str, str], url: str, run_id: str, token: str) -> dict[str, str]:
    return {
        **{name: value for name, value in variables.items() if name not in DETOURS},
        "HALTWIRE_URL": url,
        "HALTWIRE_KEY": token,
        ENCLOSING_RUN: run_id,
        "RISKKERNEL_BASE_URL": url,
        "RISKKERNEL_API_TOKEN": token,
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_BASE": f"{url}/v1",
        "OPENAI_API_KEY": token,
        # Its exporter ignores the base URL, and would take the token to OpenAI.
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_URL": url,
        "ANTHROPIC_API_BASE": url,
        "ANTHROPIC_API_KEY": token,
        "ANTHROPIC_CUSTOM_HEADERS": _with_key(variables.get("ANTHROPIC_CUSTOM_HEADERS", ""), token),
        MANAGED_BY_HOST: "1",
        # These clients find credentials in files. Refused by haltwire, they at least spend nothing.
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": url,
        "GOOGLE_GEMINI_BASE_URL": url,
    }


def _with_key(headers: str, token: str) -> str:
    """For a client whose own login fills the usual headers."""
    others = [h for h in headers.splitlines() if not h.lower().startswith("x-haltwire-key:")]
    return "\n".join([*others, f"X-Haltwire-Key: {token}"])


def past_proxies(variables: Mapping[str, str], host: str) -> dict[str, str]:
    """Most clients would send even a loopback call, and its token, to a proxy."""
    listed = variables.get("no_proxy") or variables.get("NO_PROXY", "")
    if listed.strip() == "*":
        return {}
    hosts = ",".join(dict.fromkeys(filter(None, [*listed.split(","), host])))
    return {"no_proxy": hosts, "NO_PROXY": hosts}
