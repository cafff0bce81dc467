"""The settings that make a scripted provider haltwire's own."""


def pointed_at(provider):
    return {
        "HALTWIRE_OPENAI_BASE_URL": provider.url,
        "HALTWIRE_ANTHROPIC_BASE_URL": provider.url,
        "OPENAI_API_KEY": "made-up-openai-key",
        "ANTHROPIC_API_KEY": "made-up-anthropic-key",
    }
