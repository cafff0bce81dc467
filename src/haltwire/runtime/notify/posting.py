"""One POST to a channel's address."""

import os

import aiohttp
from yarl import URL

from haltwire import __version__
from haltwire.runtime.notify.channel import Undelivered
from haltwire.runtime.outbound import proxy_for

TIMEOUT_S = 10
MAX_WAIT_S = 3600


async def post(url: str, body: bytes, headers: dict[str, str], reply_bytes: int = 0) -> bytes:
    """Give up to `reply_bytes` of a 2xx reply. Anything else, a redirect too, is `Undelivered`."""
    ours = {
        "Content-Type": "application/json; charset=utf-8",
        "User-Agent": f"haltwire/{__version__}",
    }
    try:
        async with aiohttp.request(
            "POST",
            URL(url, encoded=True),
            data=body,
            headers=ours | headers,
            allow_redirects=False,
            proxy=proxy_for(url),
            timeout=aiohttp.ClientTimeout(total=TIMEOUT_S),
        ) as reply:
            if not 200 <= reply.status < 300:
                asked = reply.headers.get("Retry-After", "")
                wait_s = min(int(asked[:9]), MAX_WAIT_S) if asked.isdecimal() else 0
                raise Undelivered(f"it answered {reply.status}", wait_s)
            answer = b""
            while piece := await reply.content.read(reply_bytes - len(answer)):
                answer += piece
            return answer
    except TimeoutError:
        raise Undelivered(f"no answer within {TIMEOUT_S} s") from None
    except aiohttp.ClientError as error:  # Its own text can quote the whole address.
        number = error.errno if type(error) is aiohttp.ClientConnectorError else None
        raise Undelivered(os.strerror(number) if number else type(error).__name__) from None
