"""The usage in a model call's last event. None means unknown, which is not the same as free."""

import re

from msgspec import convert

from haltwire.kernel.pricing import Usage
from haltwire.kernel.verdicts import Door
from haltwire.runtime.metering import MAX_COUNT, Report
from haltwire.runtime.openbox.reading import label
from haltwire.wire.openbox import Counts, Event

_PRINTED_COUNT = re.compile(r"'(\w{1,32})': (\d{1,12})\b")
_PRINTED_MODEL = re.compile(r"'model(?:_name)?': '([^'\\]{1,256})'")


def report_in(event: Event, result: object, id: str) -> Report | None:
    found = [(convert(result, Counts), False)] if isinstance(result, dict) else []
    found.append((event, False))
    if isinstance(result, str):
        found.append((_printed(result), True))
    model = next((name for counts, _ in found if (name := label(counts.llm_model))), "")
    for counts, is_guess in found:
        if usage := _usage(counts):
            provider = label(counts.llm_provider)
            return Report(
                source=Door.OPENBOX.value,
                id=id,
                usage=usage,
                model=model,
                provider=provider,
                estimated=is_guess,
            )
    return None


def _usage(counts: Counts) -> Usage | None:
    input, output = _count(counts.input_tokens), _count(counts.output_tokens)
    output = max(output, _count(counts.total_tokens) - input)  # Hidden reasoning, say.
    read = min(_count(counts.cached_tokens), input)
    written = min(_count(counts.cache_write_tokens), input - read)
    usage = Usage(input=input - read - written, cache_read=read, cache_write=written, output=output)
    return usage if input or output else None


def _count(value: object) -> int:
    return int(min(max(value, 0), MAX_COUNT)) if isinstance(value, int | float) else 0


def _printed(message: str) -> Counts:
    """LangGraph's adapter sends a message as Python prints it, the model's own words included.

    Those come first, so it is the last mention that counts.
    """
    before, marker, usage = message.rpartition(" usage_metadata={")
    numbers = {name: int(digits) for name, digits in _PRINTED_COUNT.findall(usage[:2000])}
    model = _PRINTED_MODEL.search(before.rpartition(" response_metadata={")[2])
    if not marker:
        return Counts()
    return Counts(
        llm_model=model and model[1],
        input_tokens=numbers.get("input_tokens"),
        output_tokens=numbers.get("output_tokens"),
        total_tokens=numbers.get("total_tokens"),
        cached_tokens=numbers.get("cache_read"),
        cache_write_tokens=numbers.get("cache_creation"),
    )
