"""Take in a provider's plain reply, within a limit of size."""

from collections.abc import Callable

from haltwire.kernel.errors import Refused
from haltwire.runtime.at_once import read_at_once
from haltwire.runtime.outbound import Answer

MAX_REPLY_BYTES = 512 * 2**20
"""Of a plain reply, or of one event in a stream."""


async def read_whole(reply: Answer, on_progress: Callable[[], None] = lambda: None) -> bytes:
    content, chunks, size = reply.content, [], 0
    if content.is_eof() and not content.exception():  # No more than a buffer's worth has come.
        return read_at_once(content)
    while not content.at_eof():
        chunks.append(chunk := await content.readany())
        on_progress()
        if (size := size + len(chunk)) > MAX_REPLY_BYTES:
            raise too_large()
    return b"".join(chunks)


def too_large() -> Refused:
    return Refused("provider_error", f"The provider sent over {MAX_REPLY_BYTES >> 20} MiB at once.")
