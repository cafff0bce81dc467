"""AWS's binary event stream: two lengths, a checksum, typed headers, a payload and a checksum."""

import struct
from collections.abc import Iterator
from zlib import crc32

_PRELUDE = struct.Struct(">III")
_CHECKSUM_BYTES = 4
_STRING = 7
_VALUE_BYTES = (0, 0, 1, 2, 4, 8, None, None, 8, 16)
"""By a header's type. None where two bytes of length come first."""


def take_frames(buffer: bytearray) -> Iterator[tuple[dict[str, str], bytes]]:
    """Remove each whole frame, and give its text headers and payload. Raises `ValueError`."""
    while len(buffer) >= _PRELUDE.size:
        size, header_bytes, checksum = _PRELUDE.unpack_from(buffer)
        start, end = _PRELUDE.size + header_bytes, size - _CHECKSUM_BYTES
        if checksum != crc32(buffer[: _PRELUDE.size - _CHECKSUM_BYTES]) or start > end:
            raise ValueError("a frame's lengths are damaged")
        if len(buffer) < size:
            return
        frame = bytes(buffer[:size])
        if crc32(frame[:end]) != int.from_bytes(frame[end:]):
            raise ValueError("a frame fails its checksum")
        del buffer[:size]
        try:
            headers = _headers(frame[_PRELUDE.size : start])
        except IndexError:
            raise ValueError("a frame's headers are damaged") from None
        yield headers, frame[start:end]


def _headers(block: bytes) -> dict[str, str]:
    headers, at = {}, 0
    while at < len(block):
        name_end = at + 1 + block[at]
        name, kind, at = block[at + 1 : name_end], block[name_end], name_end + 1
        if (size := _VALUE_BYTES[kind]) is None:
            size, at = int.from_bytes(block[at : at + 2]), at + 2
        if kind == _STRING:
            headers[name.decode()] = block[at : at + size].decode()
        at += size
    return headers
