"""The call that `haltwire chat` makes, as an ordinary client of a private daemon."""

import asyncio
import sys
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from typing import Any

from aiohttp import ClientError, ClientResponse, ClientSession, ClientTimeout
from aiohttp.http import HttpProcessingError
from msgspec import DecodeError, json

from haltwire.cli.terminal import plain, write_text
from haltwire.kernel.errors import Refused, SetupError
from haltwire.kernel.money import format_usd, usd
from haltwire.kernel.periods import utc_day
from haltwire.runtime.database import wall_clock
from haltwire.runtime.prices.book import PriceBook
from haltwire.runtime.provider_settings import Provider
from haltwire.runtime.providers.directory import Directory
from haltwire.runtime.settings import Settings
from haltwire.server.embedded import embedded
from haltwire.wire import runs as wire

DEFAULT_MODELS: Mapping[str, str] = {"anthropic": "claude-sonnet-4-5", "openai": "gpt-4.1"}
"""In order of preference. Neither spends its few output tokens on hidden reasoning."""
OUTPUT_TOKENS = 1024
MAX_CAUSE_CHARACTERS = 500


def ask(settings: Settings, prompt: str, model: str, named: str, dollars: float | None) -> None:
    provider, model = _choose(settings, model, named)
    path, limit = "/v1/chat/completions", provider.limit_field or "max_completion_tokens"
    if provider.format == "anthropic":
        path, limit = "/v1/messages", "max_tokens"
    body = {
        "model": model,
        "messages": [{"role": "user", "content": prompt.encode(errors="replace").decode()}],
        "stream": True,
        limit: OUTPUT_TOKENS,
    }
    # The only call is ours, so after Ctrl-C there is nothing to wait for.
    settings = replace(settings, default_provider=provider.name, drain_s=0)
    asyncio.run(_call(settings, path, body, dollars))


def _choose(settings: Settings, model: str, named: str) -> tuple[Provider, str]:
    """The provider, and the name by which the daemon will send the model there."""
    directory, prices = Directory(settings), PriceBook(settings, utc_day(wall_clock()))
    providers = directory.providers
    if named and named not in providers:
        raise SetupError(f"--provider must be one of {', '.join(providers)}, not {named!r}.")
    home = directory.home_of(model, prices) if model else None
    if named in DEFAULT_MODELS and home and home.provider.name != named:
        problem = f"The model {model!r} goes to {home.provider.name}, and not to {named}."
        raise SetupError(f"{problem} Leave out --provider, or name another model.")
    if model and named not in ("", *DEFAULT_MODELS) and not model.lower().startswith(f"{named}/"):
        model = f"{named}/{model}"
    named = named or (home.provider.name if home else settings.default_provider)
    candidates = [providers[name] for name in ([named] if named else DEFAULT_MODELS)]
    # A server of the user's own may need no key.
    usable = [p for p in candidates if p.api_key] or [p for p in candidates if p.is_usable]
    if not usable:
        keys = " or ".join(provider.key_name for provider in candidates)
        raise SetupError(f"There is no key for the call. Set {keys}, in the environment or .env.")
    if not (model := model or DEFAULT_MODELS.get(usable[0].name, "")):
        raise SetupError(f"{named} has no default model. Name one with --model.")
    return usable[0], model


async def _call(settings: Settings, path: str, body: object, dollars: float | None) -> None:
    async with (
        embedded(settings) as daemon,
        ClientSession(
            daemon.url,
            headers={"X-Haltwire-Key": daemon.operator_token, "Anthropic-Version": "2023-06-01"},
            timeout=ClientTimeout(),  # The daemon ends a call that falls silent.
        ) as session,
    ):
        new = {"name": "chat", "budget": {"dollars": dollars} if dollars else None}
        run_id = json.decode(await _fetch(session, "/v1/runs", new), type=wire.Run).id
        ending = "failed"
        try:
            async with session.post(f"/r/{run_id}{path}", json=body) as reply:
                await _check(reply)
                await _print_stream(reply)
            ending = "completed"
        except (ClientError, HttpProcessingError, DecodeError):
            raise _failed("The provider's reply could not be read. Try again.") from None
        finally:
            await _fetch(session, f"/v1/runs/{run_id}/finish", {"status": ending})
        ledger = await _fetch(session, f"/v1/runs/{run_id}/ledger")
        for entry in json.decode(ledger, type=list[wire.LedgerEntry]):
            print(_summary(entry), file=sys.stderr)


async def _fetch(session: ClientSession, path: str, body: object = None) -> bytes:
    async with session.request("GET" if body is None else "POST", path, json=body) as reply:
        await _check(reply)
        return await reply.read()


async def _check(reply: ClientResponse) -> None:
    if reply.status < 300:
        return
    content = await reply.read()
    try:
        answer = json.decode(content)
    except DecodeError:
        answer = content.decode(errors="replace")
    # Only haltwire's own refusals have `code` at the top; a provider's are relayed as they came.
    ours = isinstance(answer, dict) and "code" in answer
    source = "" if ours else f"The provider answered {reply.status}: "
    raise _failed(source + _cause(answer))


async def _print_stream(reply: ClientResponse) -> None:
    last = "\n"
    try:
        async for text in _texts(reply):
            write_text(text)
            last = text or last
    finally:
        if not last.endswith("\n"):
            write_text("\n")


async def _texts(reply: ClientResponse) -> AsyncIterator[str]:
    if reply.content_type == "application/json":
        raise _failed("The provider did not stream its reply. Use a server that can.")
    async for line in reply.content:
        field, _, data = line.partition(b":")
        if field != b"data" or data.strip() in (b"", b"[DONE]"):
            continue
        match event := json.decode(data):
            case {"error": error} if error:
                raise _failed(_cause(event))
            case {"delta": {"text": str(text)}} | {"choices": [{"delta": {"content": str(text)}}]}:
                yield text
            case {"choices": [{"delta": {"refusal": str(text)}}]}:
                yield text


def _cause(answer: Any) -> str:
    match answer:
        case {"error": {"message": str(text)}} | {"error": str(text)} | {"message": str(text)}:
            return text
    return str(answer) or "It gave no reason."


def _failed(cause: str) -> Refused:
    return Refused("provider_error", " ".join(cause.split())[:MAX_CAUSE_CHARACTERS])


def _summary(entry: wire.LedgerEntry) -> str:
    cost = format_usd(usd(entry.dollars)) + (" (estimated)" if entry.estimated else "")
    cut = ", cut short to fit the budget" if entry.cut_short else ""
    return plain(
        f"{entry.model}: {entry.prompt_tokens:,} tokens in, {entry.completion_tokens:,} out{cut}, "
        f"{cost}, run {entry.run_id}"
    )
