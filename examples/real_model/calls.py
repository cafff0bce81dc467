"""Ask a question through the official clients, in each format, and keep the usage they report."""

from dataclasses import dataclass

import anthropic
import openai
from anthropic.types import Message
from openai.types import CompletionUsage
from openai.types.responses import ResponseUsage

import model
from pricing import Usage

OUTPUT_LIMIT_TOKENS = 16
PLACEHOLDER_KEY = "placeholder"
TIMEOUT_S = 120


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage


class Caller:
    """Both clients, unmodified, pointed at one base URL."""

    def __init__(self, base_url: str) -> None:
        # A retry would hide a failure, and an HTTP proxy from the environment would leave loopback.
        self._openai = openai.OpenAI(
            base_url=f"{base_url}/v1",
            api_key=PLACEHOLDER_KEY,
            max_retries=0,
            timeout=TIMEOUT_S,
            http_client=openai.DefaultHttpxClient(trust_env=False),
        )
        self._anthropic = anthropic.Anthropic(
            base_url=base_url,
            api_key=PLACEHOLDER_KEY,
            max_retries=0,
            timeout=TIMEOUT_S,
            http_client=anthropic.DefaultHttpxClient(trust_env=False),
        )

    def chat(self, question: str) -> Reply:
        completion = self._openai.chat.completions.create(
            model=model.NAME,
            messages=[{"role": "user", "content": question}],
            max_completion_tokens=OUTPUT_LIMIT_TOKENS,
        )
        return _chat_reply(completion.choices[0].message.content or "", completion.usage)

    def chat_streamed(self, question: str) -> Reply:
        chunks = list(
            self._openai.chat.completions.create(
                model=model.NAME,
                messages=[{"role": "user", "content": question}],
                max_completion_tokens=OUTPUT_LIMIT_TOKENS,
                stream=True,
                stream_options={"include_usage": True},
            )
        )
        text = "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
        return _chat_reply(text, chunks[-1].usage)

    def responses(self, question: str) -> Reply:
        response = self._openai.responses.create(
            model=model.NAME, input=question, max_output_tokens=OUTPUT_LIMIT_TOKENS
        )
        return _responses_reply(response.output_text, response.usage)

    def responses_streamed(self, question: str) -> Reply:
        text, usage = "", None
        for event in self._openai.responses.create(
            model=model.NAME, input=question, max_output_tokens=OUTPUT_LIMIT_TOKENS, stream=True
        ):
            if event.type == "response.output_text.delta":
                text += event.delta
            elif event.type == "response.completed" or event.type == "response.incomplete":
                usage = event.response.usage
        return _responses_reply(text, usage)

    def messages(self, question: str) -> Reply:
        message = self._anthropic.messages.create(
            model=model.NAME,
            messages=[{"role": "user", "content": question}],
            max_tokens=OUTPUT_LIMIT_TOKENS,
        )
        return _messages_reply(message)

    def messages_streamed(self, question: str) -> Reply:
        with self._anthropic.messages.stream(
            model=model.NAME,
            messages=[{"role": "user", "content": question}],
            max_tokens=OUTPUT_LIMIT_TOKENS,
        ) as stream:
            return _messages_reply(stream.get_final_message())

    def count_tokens(self, question: str) -> int:
        return self._anthropic.messages.count_tokens(
            model=model.NAME, messages=[{"role": "user", "content": question}]
        ).input_tokens


def _chat_reply(text: str, usage: CompletionUsage | None) -> Reply:
    if usage is None or usage.prompt_tokens_details is None:
        raise ValueError("The chat completion arrived without its token counts.")
    cached_tokens = usage.prompt_tokens_details.cached_tokens or 0
    return Reply(text, Usage(usage.prompt_tokens, cached_tokens, usage.completion_tokens))


def _responses_reply(text: str, usage: ResponseUsage | None) -> Reply:
    if usage is None:
        raise ValueError("The response arrived without its token counts.")
    cached_tokens = usage.input_tokens_details.cached_tokens
    return Reply(text, Usage(usage.input_tokens, cached_tokens, usage.output_tokens))


def _messages_reply(message: Message) -> Reply:
    text = "".join(block.text for block in message.content if block.type == "text")
    cached_tokens = message.usage.cache_read_input_tokens or 0
    # Unlike OpenAI's formats, Anthropic's leaves cache reads out of the input count.
    prompt_tokens = message.usage.input_tokens + cached_tokens
    return Reply(text, Usage(prompt_tokens, cached_tokens, message.usage.output_tokens))
