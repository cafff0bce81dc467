"""Call the providers that the child would have called, or its keys would go to others."""

from dataclasses import replace

from haltwire.kernel.errors import SetupError
from haltwire.runtime import values
from haltwire.runtime.environment import Environment
from haltwire.runtime.settings import Settings, load_settings


def settings_in_place_of_child(env: Environment) -> Settings:
    own = env.process
    openai = _address(env, "OPENAI_BASE_URL", "OPENAI_API_BASE")
    anthropic = _address(env, "ANTHROPIC_BASE_URL")
    taken = {
        "HALTWIRE_OPENAI_BASE_URL": openai,
        "HALTWIRE_ANTHROPIC_BASE_URL": anthropic,
        "OPENAI_API_KEY": own.get("CODEX_API_KEY", ""),
        "ANTHROPIC_API_KEY": own.get("ANTHROPIC_AUTH_TOKEN", ""),
    }
    settings = load_settings(Environment({**taken, **own}))
    providers = dict(settings.providers)
    if openai and not openai.endswith("/v1"):  # OpenAI's clients add no version to an address.
        providers["openai"] = replace(providers["openai"], api_path="")
    if "ANTHROPIC_AUTH_TOKEN" in own and "ANTHROPIC_API_KEY" not in own:
        providers["anthropic"] = replace(providers["anthropic"], key_header="Authorization")
    for name, address in (("openai", openai), ("anthropic", anthropic)):
        if address and not providers[name].is_at_home:
            providers[name] = replace(providers[name], is_gateway=True)
    return replace(settings, providers=providers)


def _address(env: Environment, setting: str, *aliases: str) -> str:
    """The client's own, unless haltwire has been given one."""
    name = next((name for name in (setting, *aliases) if name in env.process), None)
    if name is None or env.in_process(setting):
        return ""
    try:
        values.base_url(env.process[name])
    except ValueError as error:
        raise SetupError(f"{name} {error}.") from None
    return env.process[name].rstrip("/")
