"""Bedrock's frames, as a chat client gets them."""

import json
import struct
from zlib import crc32

import pytest

from haltwire.dialects.chat import Chat
from haltwire.dialects.frames import take_frames
from haltwire.dialects.translation import Target, translate
from haltwire.kernel.errors import Refused
from haltwire.kernel.pricing import Usage
from haltwire.testing.converse import event, frame
from tests.support.bedrock import SONNET


def events_for_client(*chunks):
    request = {"model": SONNET, "messages": [{"role": "user", "content": "hi"}], "stream": True}
    target = Target("bedrock", "bedrock", SONNET)
    translation = translate(Chat(json.dumps(request).encode()), target)
    meter = translation.sent.meter()
    back = translation.translator(meter)
    written = b"".join(back.feed(meter.feed(chunk)) for chunk in chunks)
    return meter, written + back.finish(meter.finish())


def test_a_stream_reads_the_same_however_it_is_split():
    usage = {"inputTokens": 5, "outputTokens": 9, "cacheReadInputTokens": 7}
    usage |= {"cacheWriteInputTokens": 30, "cacheDetails": [{"ttl": "1h", "inputTokens": 20}]}
    stream = b"".join(
        [
            event("messageStart", role="assistant", p="padding"),
            event("contentBlockDelta", delta={"reasoningContent": {"text": "Hidden."}}),
            event("contentBlockDelta", contentBlockIndex=1, delta={"text": "Grüß\0"}),
            event("messageStop", stopReason="max_tokens"),
            event("metadata", usage=usage),
        ]
    )

    meter, written = events_for_client(*(bytes([byte]) for byte in stream))

    assert written == events_for_client(stream)[1]
    assert b'"length"' in written and b"Hidden" not in written and written.endswith(b"[DONE]\n\n")
    assert meter.exact and meter.at_limit
    assert meter.usage == Usage(
        input=5, cache_read=7, cache_write=10, cache_write_long=20, output=9
    )


def test_no_damaged_byte_of_a_frame_goes_unnoticed():
    whole = event("metadata", usage={"inputTokens": 5})

    for at in range(len(whole)):
        with pytest.raises(Refused, match="stream cannot be read"):
            events_for_client(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])


def test_headers_that_are_not_text_are_stepped_over():
    block = b"\1a\0" + b"\1b\x08" + bytes(8) + b"\1c\6\0\2\xff\xff" + b"\1d\7\0\2ok"
    lengths = struct.pack(">II", 18 + len(block), len(block))
    message = lengths + crc32(lengths).to_bytes(4) + block + b"{}"

    frames = take_frames(bytearray(message + crc32(message).to_bytes(4)))

    assert list(frames) == [({"d": "ok"}, b"{}")]


def test_an_error_frame_has_its_words_in_its_headers():
    headers = {":message-type": "error", ":error-code": "Internal", ":error-message": "Oops."}

    meter, written = events_for_client(frame(headers))

    error = json.loads(written.removeprefix(b"data: "))["error"]
    assert meter.failed and (error["code"], error["message"]) == ("Internal", "Oops.")


def test_malformed_output_is_charged_and_does_not_pass_for_an_answer():
    stop = event("messageStop", stopReason="malformed_tool_use")

    meter, written = events_for_client(stop, event("metadata", usage={"inputTokens": 5}))

    assert meter.exact and b"malformed_tool_use" in written and b"[DONE]" not in written
