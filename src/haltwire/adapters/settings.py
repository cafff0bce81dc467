"""What a model's settings mean for its hold, under the names that providers' clients give them."""

from collections.abc import Mapping
from typing import Any

from haltwire.adapters.reading import Reading
from haltwire.sdk.gate import Retries
from haltwire.wire.gate import Hold

LIMITS = ("max_completion_tokens", "max_tokens", "max_output_tokens", "num_predict")

USUAL_RETRIES = Retries(timeout_s=600, times=2)
"""Those of OpenAI's and Anthropic's clients, unless they are told otherwise."""

_TIMEOUTS = ("timeout", "request_timeout", "default_request_timeout")
_NESTED = ("extra_body", "extra_args", "model_kwargs")
_STORED = ("previous_response_id", "use_previous_response_id", "conversation", "conversation_id")
_UNBOUNDED = ("web_search_options", "native_tools", "mcp_servers", "prediction", "audio")
_USUAL = {"speed": "standard", "inference_geo": "global", "reasoning_mode": "standard"}


class Settings:
    def __init__(self, given: Mapping[str, Any]) -> None:
        self._all = _flat(given)

    def hold(self, model: str, reading: Reading) -> Hold:
        named = self._all
        reading.opaque |= any(map(named.get, _STORED))
        reading.long_cache |= any("cache" in n and "1h" in str(v) for n, v in named.items())
        thinking, tier = named.get("thinking"), named.get("service_tier")
        limits = [named[name] for name in LIMITS if named.get(name, 0) > 0]
        budget = thinking.get("budget_tokens") if isinstance(thinking, Mapping) else 0
        return reading.hold(
            model,
            limit=max(limits, default=None),
            copies=named.get("n", 1),
            service_tier="" if tier in (None, "auto", "standard_only") else tier,
            thinking_tokens=budget or 0,
        )

    def retries(self, client: object = None) -> Retries | None:
        """By these settings, or else by those of the provider's `client`."""
        given = [*map(self._all.get, _TIMEOUTS), getattr(client, "timeout", None)]
        seconds = (getattr(timeout, "read", timeout) for timeout in given)
        timeout_s = next((s for s in seconds if isinstance(s, int | float) and s > 0), None)
        if timeout_s is None and hasattr(client, "timeout"):
            return None  # It waits for ever.
        times = getattr(client, "max_retries", self._all.get("max_retries"))
        return Retries(
            timeout_s or USUAL_RETRIES.timeout_s,
            times if isinstance(times, int) else USUAL_RETRIES.times,
        )

    @property
    def unbounded(self) -> list[str]:
        """Those whose cost a hold cannot describe."""
        dearer = [name for name, usual in _USUAL.items() if self._all.get(name, usual) != usual]
        return dearer + [name for name in _UNBOUNDED if self._all.get(name) not in (None, [], ())]


def lowered(given: Mapping[str, Any], limit: int) -> dict[str, Any]:
    """Those settings that give an output limit, at any depth, with `limit` in its stead."""
    changed: dict[str, Any] = {name: limit for name in LIMITS if given.get(name) is not None}
    for name in _NESTED:
        if isinstance(inner := given.get(name), Mapping) and (within := lowered(inner, limit)):
            changed[name] = {**inner, **within}
    return changed


def _flat(given: Mapping[str, Any]) -> dict[str, Any]:
    found = {
        name.removeprefix("openai_").removeprefix("anthropic_"): value
        for name, value in given.items()
        if value is not None
    }
    for name in _NESTED:
        if isinstance(inner := given.get(name), Mapping):
            found |= _flat(inner)
    return found
