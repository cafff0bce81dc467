"""Read the content of one chat message."""

import re
from typing import Any, Literal

from msgspec import Raw, json

from haltwire.dialects.translation.blocks import Document, Image, Inline, Link, Text
from haltwire.dialects.translation.fields import (
    EMPTY,
    NULL,
    Strict,
    Uncarried,
    is_text,
    read,
)

_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,")


class _Part(Strict, kw_only=True):
    cache_control: Any = None
    prompt_cache_breakpoint: Any = None


class _TextPart(_Part, tag="text"):
    text: Raw


class _RefusalPart(_Part, tag="refusal"):
    refusal: Raw


class _ImageUrl(Strict):
    url: str
    detail: Literal["auto", "high"] | None = None


class _ImagePart(_Part, tag="image_url"):
    image_url: _ImageUrl


class _File(Strict):
    file_data: str
    filename: str | None = None


class _FilePart(_Part, tag="file"):
    file: _File


_PARTS = json.Decoder(list[_TextPart | _RefusalPart | _ImagePart | _FilePart])


def read_parts(content: Raw, at: str) -> list[Text | Image | Document]:
    """Empty text is left out, since it says nothing and providers refuse it."""
    if content in (NULL, EMPTY):
        return []
    if is_text(content):
        return [Text(content)]
    blocks: list[Text | Image | Document] = []
    for index, part in enumerate(read(_PARTS, content, at)):
        if isinstance(part, _ImagePart):
            url = part.image_url.url
            blocks.append(Image(_inline(url) or Link(url), part.cache_control))
        elif isinstance(part, _FilePart):
            if not (source := _inline(part.file.file_data)):
                raise Uncarried(f"{at}[{index}].file.file_data", "it is not a base64 data URL")
            blocks.append(Document(source, part.file.filename, part.cache_control))
        elif not is_text(words := part.text if isinstance(part, _TextPart) else part.refusal):
            raise Uncarried(f"{at}[{index}]", "its text is not a string")
        elif words != EMPTY:
            blocks.append(Text(words, part.cache_control))
    return blocks


def _inline(url: str) -> Inline | None:
    head = _DATA_URL.match(url)
    return Inline(head[1], url[head.end() :]) if head else None
