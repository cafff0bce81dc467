import json

import pytest

from haltwire.dialects.chat import Chat
from haltwire.dialects.messages import Messages
from haltwire.dialects.outline import Pieces
from haltwire.dialects.prompt import ModelLimits
from haltwire.dialects.responses import Responses
from haltwire.kernel.pricing import Caching

LIMITS = ModelLimits(context_tokens=1_000_000, output_tokens=50_000, image_tokens=5000)
HOUR = {"type": "ephemeral", "ttl": "1h"}


def call(dialect, *turns, **fields):
    body = {"model": "m", dialect.conversation_field: turns, **fields}
    return dialect(json.dumps(body).encode())


def user(*parts):
    return {"role": "user", "content": parts}


def source(kind, **fields):
    return {"type": "document", "source": {"type": kind, **fields}}


@pytest.mark.parametrize(
    ("request_", "thousands"),
    [
        (call(Chat, user({"type": "text", "text": "x" * 7000})), 7),
        (call(Chat, user({"type": "image_url", "image_url": {"url": "https://a/b.png"}})), 5),
        (call(Chat, user({"type": "input_audio", "input_audio": {"data": "A" * 64_000}})), 4),
        (call(Chat, user({"type": "file", "file": {"file_id": "f"}})), 1000),
        (call(Chat, user({"type": "video_url", "video_url": {}})), 1000),
        (call(Chat, {"role": "assistant", "audio": {"id": "a"}}), 50),
        (call(Chat, user([1, 2], "odd", None), {"content": {"type": ["odd"]}}), 0),
        (call(Responses, {"type": "reasoning", "id": "r", "encrypted_content": None}), 50),
        (call(Responses, {"type": "reasoning", "encrypted_content": "A" * 3000}), 3),
        (call(Responses, {"id": "msg_1"}), 1000),
        (call(Chat, {"id": "msg_1", "role": "assistant", "tool_calls": []}), 0),
        (call(Responses, {"type": "item_reference", "id": "msg_1"}), 1000),
        (call(Responses, user({"type": "input_file", "file_url": "https://a/b.pdf"})), 1000),
        (call(Responses, conversation="conv_1"), 1000),
        (call(Responses, {"type": "x_output", "output": {"type": "computer_screenshot"}}), 5),
        (call(Messages, user({"type": "tool_result", "content": [{"type": "image"}] * 2})), 10),
        (call(Messages, user(source("text", data="x" * 2000))), 2),
        (call(Messages, user(source("content", content=[{"type": "image"}]))), 5),
        (call(Messages, user(source("base64", data="tiny PDF"))), 1000),
        (call(Messages, user(source("url", url="https://a/b.pdf"))), 1000),
        (call(Messages, user(), tools=[{"name": "f"}]), 1),
        (call(Messages, user(), tools=[{"type": "computer_20251124"}]), 3),
        (call(Messages, resumption={"type": "enabled", "token": "t"}), 1000),
        (call(Messages, user(json.loads('{"content":[' * 20 + "]}" * 20))), 1000),
    ],
)
def test_the_input_bound_counts_each_kind_of_content_at_its_most(request_, thousands):
    assert request_.prompt.bound(LIMITS) // 1000 == thousands


def test_an_escaped_key_hides_nothing():
    body = rb'{"model":"m","m\u0065ssages":[{"content":[{"typ\u0065":"fil\u0065"}]}]}'

    assert Chat(body).prompt.opaque


@pytest.mark.parametrize(
    ("request_", "caching"),
    [
        (call(Messages, user({"type": "text", "text": "cache_control"})), Caching.NONE),
        (call(Messages, user({"type": "text", "cache_control": {"type": "e"}})), Caching.SHORT),
        (call(Messages, system=[{"type": "text", "cache_control": HOUR}]), Caching.LONG),
        (call(Messages, tools=[{"name": "f", "cache_control": HOUR}]), Caching.LONG),
        (call(Messages, cache_control=HOUR), Caching.LONG),
        (call(Chat), Caching.SHORT),
        (call(Responses, prompt_cache_options={"ttl": "12h"}), Caching.LONG),
        (call(Responses, user({"prompt_cache_breakpoint": {"ttl": "12h"}})), Caching.LONG),
    ],
)
def test_a_request_is_held_for_the_dearest_cache_write_that_it_can_cause(request_, caching):
    assert request_.prompt.caching is caching


def test_compaction_is_a_second_pass_and_clearing_is_not():
    def passes(kind):
        return call(Messages, context_management={"edits": [{"type": kind}]}).passes

    assert (passes("compact_20260112"), passes("clear_thinking_20251015")) == (2, 1)
    assert call(Responses, context_management=[{"type": "compaction"}]).passes == 2


@pytest.mark.parametrize(
    ("sent", "forwarded"),
    [
        ({}, {"max_completion_tokens": 500}),
        ({"max_completion_tokens": None}, {"max_completion_tokens": 500}),
        ({"max_tokens": 9000}, {"max_tokens": 500}),
        ({"max_tokens": 9000, "n_predict": 9000}, {"max_tokens": 500, "n_predict": 500}),
        ({"max_tokens": 9, "n_predict": 9000}, {"max_tokens": 9, "n_predict": 500}),
        ({"n_predict": 9000}, {"n_predict": 500, "max_completion_tokens": 500}),
    ],
)
def test_whichever_limit_fields_were_sent_are_lowered_and_none_is_repeated(sent, forwarded):
    edited = call(Chat, **sent).edited(500, 0)

    assert json.loads(edited) == {"model": "m", "messages": []} | forwarded
    assert len(json.loads(edited, object_pairs_hook=list)) == 2 + len(forwarded)


def test_a_limit_that_only_llama_reads_does_not_leave_other_providers_unbounded():
    request = call(Chat, n_predict=5)

    assert request.limit is None


def test_an_edit_keeps_the_bytes_of_every_other_value():
    kept = b'{"big": 1e400, "exact": 0.10000000000000000001, "text": "\\u00e9"}'
    body = b'{"model":"m", "messages":[], "max_tokens":900, "x":%b }\n' % kept

    assert kept in Chat(body).edited(500, 0)
    assert kept in Chat(body.replace(b"max_tokens", b"other")).edited(500, 0)


def test_asking_for_usage_keeps_the_clients_other_stream_options():
    request = call(Chat, stream=True, stream_options={"include_usage": False, "other": 1})

    assert json.loads(request.edited(0, 0))["stream_options"] == {"include_usage": True, "other": 1}


def new_tokens(earlier, later):
    pieces = Pieces(later)
    new = pieces.beyond(Pieces(earlier).outline)
    return None if new is None else pieces.prompt_of(new).bound(LIMITS)


def test_only_what_is_new_counts_though_markers_move_and_old_turns_go():
    old, long = user({"type": "text", "text": "old"}), user({"type": "text", "text": "x" * 50_000})
    marked = user({"type": "text", "text": "old", "cache_control": HOUR})
    earlier = call(Messages, user(source("base64")), long, marked)

    assert new_tokens(earlier, call(Messages, user(source("base64")), long, old, marked)) < 300
    assert new_tokens(earlier, call(Messages, long, marked, user({"type": "image"}))) // 1000 == 5
    assert new_tokens(earlier, call(Messages, long, long)) > 50_000


def test_an_earlier_count_is_no_guide_to_what_it_left_out():
    tools = [{"name": "f", "description": "x" * 9000, "defer_loading": True}]
    loaded = user({"type": "tool_result", "content": [{"type": "tool_reference"}]})

    assert new_tokens(call(Messages, tools=tools), call(Messages, loaded, tools=tools)) > 9000
    assert new_tokens(call(Responses, truncation="auto"), call(Responses)) is None
