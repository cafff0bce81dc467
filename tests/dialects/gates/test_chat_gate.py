import json

import pytest

from haltwire.dialects.gates import Allow, Block, ToolCall
from haltwire.kernel.errors import Refused
from tests.support.gating import data_in, gate_for, gated
from tests.support.wires import CHAT, DONE, event, plain_and_streamed


def chunk(reason=None, index=0, **delta):
    choice = {"index": index, "delta": delta, "finish_reason": reason}
    return event({"id": "r", "object": "chat.completion.chunk", "choices": [choice]})


def entry(name=None, arguments="{}", **fields):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **fields}


def reply(stream, reason="tool_calls", **message):
    if stream:
        return [chunk(role="assistant", **message), chunk(reason), DONE]
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return json.dumps({"choices": [choice]}).encode()


def said(sent, stream):
    choices = [data["choices"][0] for data in (data_in(sent) if stream else [json.loads(sent)])]
    return choices[0]["delta" if stream else "message"], choices[-1]["finish_reason"]


@plain_and_streamed
@pytest.mark.parametrize(
    "arguments",
    [
        *('{"path": "/et', "[1]", '"text"', "null", "{} {}", '{"a": NaN}', '{"a": 1e999}'),
        *('{"a": 1, "a": 2}', '{"a": [{"b": 1, "\\u0062": 2}]}', '{"path": 1, "Path": 2}'),
        *('{"a": "\\ud83d"}', '{"a":' * 5000, 7),
    ],
    ids=lambda arguments: str(arguments)[:24],
)
def test_arguments_that_are_not_one_clear_object_are_unreadable(stream, arguments):
    calls, _ = gated(CHAT, reply(stream, tool_calls=[entry("f", arguments, id="c")]))

    assert calls == [ToolCall("c", "f", {}, unreadable=True)]


@plain_and_streamed
@pytest.mark.parametrize("given, read", [("", {}), (" ", {}), (None, {}), ({"a": 1}, {"a": 1})])
def test_empty_arguments_and_those_sent_as_an_object_are_read(stream, given, read):
    calls, _ = gated(CHAT, reply(stream, tool_calls=[entry("f", given, id="c")]))

    assert calls == [ToolCall("c", "f", read)]


@plain_and_streamed
def test_a_custom_tools_text_is_its_input(stream):
    custom = {"index": 0, "id": "c", "type": "custom", "custom": {"name": "sql", "input": "DROP"}}

    calls, sent = gated(CHAT, reply(stream, tool_calls=[custom]), lambda _: Allow({"input": "x"}))
    (cut,), _ = gated(CHAT, reply(stream, "length", tool_calls=[custom]))
    (both,), _ = gated(CHAT, reply(stream, tool_calls=[entry("f") | custom]))

    assert calls == [ToolCall("c", "sql", {"input": "DROP"})]
    assert said(sent, stream)[0]["tool_calls"][0]["custom"] == {"name": "sql", "input": "x"}
    assert cut.unreadable and both.unreadable


@plain_and_streamed
def test_a_legacy_function_call_is_gated(stream):
    legacy = reply(stream, "function_call", function_call={"name": "f", "arguments": '{"a": 1}'})

    calls, blocked = gated(CHAT, legacy, lambda _: Block("No."))
    _, replaced = gated(CHAT, legacy, lambda _: Allow({}))

    assert calls == [ToolCall("", "f", {"a": 1})]
    assert b"function_call" not in blocked and said(blocked, stream)[1] == "stop"
    assert said(replaced, stream)[0]["function_call"] == {"name": "f", "arguments": "{}"}


A, B = '{"n": 1}', '{"n": 2}'


@pytest.mark.parametrize(
    "fragments",
    [
        [entry("aa", A, id="1"), entry("b", B, id="2")],
        [entry("aa", A[:3], id="1"), entry(None, A[3:]), entry("b", B, id="2")],
        [entry("aa", A, id="1", index=0), entry("b", B, id="2", index=0)],
        [entry("aa", A, id="1", index=1), entry("b", B, id="2", index=2)],
        [
            entry("aa", A[:3], id="1", index=0),
            entry("b", B, id="2", index=1),
            entry("aa", A[3:], id="1", index=0),
        ],
    ],
    ids=["no index", "no index, split", "one index", "from one", "name repeated"],
)
@pytest.mark.parametrize("in_one_chunk", [False, True])
def test_calls_that_clients_would_build_differently_arrive_as_judged(
    stage, fragments, in_one_chunk
):
    groups = [fragments] if in_one_chunk else [[fragment] for fragment in fragments]
    events = [*(chunk(tool_calls=group) for group in groups), chunk("tool_calls"), DONE]

    calls, sent = gated(CHAT, events)

    assert calls == [ToolCall("1", "aa", {"n": 1}), ToolCall("2", "b", {"n": 2})]
    assert stage.seen(CHAT, sent, "helper").calls == [("aa", {"n": 1}), ("b", {"n": 2})]


def test_a_name_in_pieces_is_judged_whole():
    pieces = [chunk(tool_calls=[entry(piece, "", index=0)]) for piece in ("sh", "ell")]

    assert [call.name for call in gated(CHAT, pieces)[0]] == ["shell"]


@pytest.mark.parametrize("decision", [Allow(), Block("No.")])
def test_text_beside_or_after_a_held_call_goes_ahead_once(stage, decision):
    gate, call = gate_for(CHAT), entry("shell", id="c", index=0)
    events = [chunk(role="assistant", content="A", tool_calls=[call]), chunk(content="B")]

    ahead = [gate.feed(each) for each in [*events, chunk("tool_calls", content="C"), DONE]]
    seen = stage.seen(CHAT, b"".join(ahead) + gate.release([decision]), "helper")

    assert [data["choices"][0]["delta"]["content"] for data in data_in(b"".join(ahead))] == [*"ABC"]
    assert b"shell" not in b"".join(ahead) and b'"tool_calls"' not in b"".join(ahead)
    assert (seen.text.split()[0], len(seen.calls)) == ("ABC", decision == Allow())


def test_each_choice_is_gated_on_its_own(stage):
    events = [
        chunk(index=0, role="assistant", tool_calls=[entry("shell", id="1", index=0)]),
        chunk(index=1, role="assistant", content="Words."),
        chunk(index=2, role="assistant", tool_calls=[entry("read", id="2", index=0)]),
        *(
            chunk(reason, index)
            for index, reason in enumerate(["tool_calls", "stop", "tool_calls"])
        ),
        DONE,
    ]

    _, sent = gated(CHAT, events, lambda call: Block("No.") if call.id == "1" else Allow())

    assert [
        (
            choice.finish_reason,
            (choice.message.content or "").strip(),
            len(choice.message.tool_calls or ()),
        )
        for choice in stage.result(CHAT, sent, "helper").choices
    ] == [
        ("stop", "haltwire blocked the call to `shell`: No.", 0),
        ("stop", "Words.", 0),
        ("tool_calls", "", 1),
    ]


def test_a_kept_call_keeps_the_providers_own_fields():
    calls = [entry("a", id="1", index=0), entry("b", id="2", index=1, extra_content={"sig": "s"})]

    _, sent = gated(CHAT, reply(True, tool_calls=calls), lambda c: [Block(""), Allow()][c.id > "1"])

    assert data_in(sent)[1]["choices"][0]["delta"]["tool_calls"] == [calls[1] | {"index": 0}]


def test_log_probabilities_do_not_give_a_blocked_call_away():
    choice = {"message": {"tool_calls": [entry("f")]}, "logprobs": {"content": [{"token": "rm"}]}}

    _, sent = gated(CHAT, json.dumps({"choices": [choice]}).encode(), lambda _: Block("No."))

    assert json.loads(sent)["choices"][0]["logprobs"] is None


def test_calls_in_a_streamed_message_are_refused():
    with pytest.raises(Refused, match="inside a stream"):
        gated(CHAT, [event({"choices": [{"message": {"tool_calls": [entry("f")]}}]})])
