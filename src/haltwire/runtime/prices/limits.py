"""Model limits that the price catalog lacks. The first pattern that matches a name decides."""

import re

UNKNOWN_CONTEXT_TOKENS = 1_050_000
UNKNOWN_OUTPUT_TOKENS = 128_000
"""What an earlier reply of a model outside the table is taken to hold at most."""
AWS_PROFILE = r"(global|us|us-gov|ca|eu|apac|au|in|jp)\."
"""What makes a Bedrock model's id that of an inference profile."""

_PREFIX = re.compile(rf"^(ft:|({AWS_PROFILE})?(anthropic\.|openai\.)?)")

_MAX_OUTPUT = (
    (r"claude-3-5-sonnet-20240620-v1", 4096),
    (r"claude-3-(haiku|sonnet|opus)|claude-2", 4096),
    (r"claude-3-5-", 8192),
    (r"claude-opus-4(-[01]\b|-\d{8}|$)", 32_000),
    (r"claude-3-7-|claude-sonnet-4(-0\b|-\d{8}|$)|claude-\w+-4-5\b", 64_000),
    (r"claude-\w+-(4-[678]|5)\b", 128_000),
    (r"computer-use", 1024),
    (r"gpt-3\.5-turbo|gpt-4-(turbo|vision|\d{4}-)|gpt-4o-2024-05-13", 4096),
    (r"gpt-4-32k", 32_768),
    (r"gpt-4(-\d{4})?$", 8192),
    (r"gpt-4\.1|o1-preview", 32_768),
    (r"(chat)?gpt-4o|gpt-4\.5|gpt-audio|gpt-5(\.\d)?-chat", 16_384),
    (r"gpt-5-pro", 272_000),
    (r"gpt-[56]\b", 128_000),
    (r"o1-mini", 65_536),
    (r"o[134]\b|codex-mini", 100_000),
    # These are on Bedrock, which refuses a limit above the model's.
    (r"meta\.llama3-(8|70)b", 2048),
    (r"amazon\.titan-text-premier", 3072),
    (r"amazon\.titan-text-lite|mistral\.mixtral|cohere\.command-r.*-v1|ai21\.jamba", 4096),
    (r"amazon\.titan-text|meta\.llama\d|mistral\.mistral-(7b|\w+-24)|writer\.palmyra", 8192),
    (r"google\.gemma-3|nvidia\.nemotron-nano|mistral\.ministral", 8192),
    (r"amazon\.nova-(micro|lite|pro)\b", 10_000),
    (r"amazon\.nova-premier", 25_000),
    (r"deepseek\.r1", 32_768),
    (r"amazon\.nova-2-lite", 64_000),
)

# The catalog rounds these down, and a bound must not.
_CONTEXT = ((r"gpt-4\.1", 1_047_576), (r"gpt-5\.5", 1_050_000))

# The most that one image can cost, from each family's published rule for resizing and tiling.
_IMAGE = (
    (r"claude-", 5120),  # 4,784 patches
    (r"gpt-4o-mini", 48_169),  # 2,833 and 8 tiles of 5,667
    (r"gpt-5\.[45]", 12_100),  # 10,000 patches at 1.2
    (r"gpt-5\.[6-9]|gpt-[6-9]", 36_100),  # 30,000 patches at 1.2
)
OTHER_IMAGE_TOKENS = 16_384


def max_output_tokens(name: str) -> int | None:
    return _first(_MAX_OUTPUT, name)


def context_tokens(name: str) -> int | None:
    return _first(_CONTEXT, name)


def image_tokens(name: str) -> int:
    return _first(_IMAGE, name) or OTHER_IMAGE_TOKENS


def _first(table: tuple[tuple[str, int], ...], name: str) -> int | None:
    name = _PREFIX.sub("", name).partition(":")[0]
    return next((tokens for pattern, tokens in table if re.match(pattern, name)), None)
