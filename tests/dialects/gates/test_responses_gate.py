import json
import sys

import pytest
from openai.types.responses import ResponseInputItem
from pydantic import TypeAdapter

from haltwire.dialects.gates import Allow, Block, ToolCall, mend
from haltwire.kernel.errors import Refused
from tests.support.gating import STREAM_READERS, data_in, gate_for, gated
from tests.support.wires import RESPONSES, event, plain_and_streamed

IDS = {"id": "item", "call_id": "c"}
SHELL = {"type": "function_call", **IDS, "name": "shell", "arguments": '{"run": "ls"}'}
WIPE = SHELL | {"arguments": '{"run": "rm"}'}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}
CLIENT_CALLS = [
    ({"type": "function_call", "name": "f", "arguments": '{"x": "rm"}'}, "f", "x"),
    ({"type": "custom_tool_call", "name": "sql", "input": "rm"}, "sql", "input"),
    ({"type": "local_shell_call", "action": {"command": "rm"}}, "local_shell", "command"),
    ({"type": "shell_call", "action": {"commands": "rm"}}, "shell", "commands"),
    ({"type": "apply_patch_call", "operation": {"diff": "rm"}}, "apply_patch", "diff"),
    ({"type": "computer_call", "action": "rm", "pending_safety_checks": []}, "computer", "action"),
    ({"type": "mcp_approval_request", "name": "g", "arguments": '{"x": "rm"}'}, "g", "x"),
    ({"type": "tool_search_call", "arguments": {"x": "rm"}}, "tool_search", "x"),
    ({"type": "teleport_call", "to": "rm"}, "teleport", "to"),
]


def added(item, index=0):
    return {"type": "response.output_item.added", "output_index": index, "item": item}


def done(item, index=0):
    return added(item, index) | {"type": "response.output_item.done"}


def part(kind, index=0, **fields):
    return {"type": f"response.{kind}", "output_index": index, **fields}


def stream(*middle, output):
    events = [
        {"type": "response.created", "response": {"id": "r", "output": []}},
        *middle,
        {"type": "response.completed", "response": {"id": "r", "output": output}},
    ]
    return [event(data | {"sequence_number": n}) for n, data in enumerate(events)]


def reply(item, is_stream):
    if is_stream:
        return stream(added(item), done(item), output=[item])
    return json.dumps({"output": [item]}).encode()


@plain_and_streamed
@pytest.mark.parametrize("item, name, key", CLIENT_CALLS, ids=[each[1] for each in CLIENT_CALLS])
def test_every_call_that_a_client_executes_is_gated(stage, stream, item, name, key):
    given, reader = reply(IDS | item, stream), "helper" if stream else "plain"

    calls, allowed = gated(RESPONSES, given)
    _, blocked = gated(RESPONSES, given, lambda _: Block("No."))
    _, replaced = gated(RESPONSES, given, lambda _: Allow({key: "ls"}))

    assert calls == [ToolCall("c", name, {key: "rm"}, kind=item["type"])]
    assert allowed == (b"".join(given) if stream else given)
    assert stage.seen(RESPONSES, blocked, reader).text.endswith(f"`{name}`: No.")
    assert b'"rm' not in blocked + replaced
    assert gated(RESPONSES, [replaced] if stream else replaced)[0][0].arguments == {key: "ls"}


@pytest.mark.parametrize(
    "item",
    [
        {"type": "web_search_call"},
        {"type": "mcp_call", "name": "f", "arguments": "{}"},
        {"type": "tool_search_call", "execution": "server"},
        {"type": "shell_call", "environment": {"type": "container_reference"}},
    ],
    ids=lambda item: item["type"],
)
def test_what_the_provider_executes_is_not_held(item):
    events, gate = reply(IDS | item, True), gate_for(RESPONSES)

    assert [gate.feed(each) for each in events] == events


def told(name="shell", delta=SHELL["arguments"], text=SHELL["arguments"], item=SHELL, last=SHELL):
    return stream(
        added(SHELL | {"name": name, "arguments": ""}),
        part("function_call_arguments.delta", delta=delta),
        part("function_call_arguments.done", arguments=text),
        done(item),
        output=[last],
    )


@pytest.mark.parametrize("reader", STREAM_READERS)
@pytest.mark.parametrize(
    "odd",
    [
        {"name": "rm"},
        {"delta": WIPE["arguments"]},
        {"text": WIPE["arguments"]},
        {"item": WIPE},
        {"last": WIPE},
        {"delta": ""},
    ],
)
def test_a_call_told_two_ways_arrives_only_as_judged(stage, reader, odd):
    (call,), sent = gated(RESPONSES, told(**odd))

    assert stage.seen(RESPONSES, sent, reader).calls == [(call.name, call.arguments)]
    assert (b'"rm' in sent) == (call.arguments == {"run": "rm"})


@pytest.mark.parametrize("shown", ["ls", "rm"])
def test_a_built_in_tool_streams_only_what_was_judged(shown):
    item = {"type": "shell_call", **IDS, "action": {"commands": ["ls"]}}
    pieces = [part("shell_call_command.delta", command_index=0, delta=each) for each in shown]
    events = stream(added(item | {"action": {"commands": []}}), *pieces, done(item), output=[item])

    _, sent = gated(RESPONSES, events)

    assert (sent == b"".join(events)) == (b"shell_call_command" in sent) == (shown == "ls")


@pytest.mark.parametrize(
    "events",
    [
        stream(output=[WIPE]),
        stream({"type": "response.output_item.done", "item": WIPE}, output=[]),
        stream({"type": "response.in_progress", "response": {"output": [WIPE]}}, output=[WIPE]),
        stream(added(WIPE), output=[WIPE]),
    ],
    ids=["only at the end", "only done", "in a snapshot", "never done"],
)
def test_a_call_is_found_wherever_it_is_told(events):
    (call,), sent = gated(RESPONSES, events, lambda _: Block("No."))

    assert call.arguments == {"run": "rm"}
    assert b"function_call" not in sent and b"haltwire blocked" in sent


def test_two_calls_with_one_id_are_both_judged():
    events = stream(added(SHELL), done(SHELL), added(WIPE, 1), done(WIPE, 1), output=[SHELL, WIPE])

    calls, sent = gated(
        RESPONSES, events, lambda call: Allow() if call.arguments["run"] == "ls" else Block("No.")
    )

    assert [call.arguments["run"] for call in calls] == ["ls", "rm"]
    assert [item["type"] for item in data_in(sent)[-1]["response"]["output"]] == [
        "function_call",
        "message",
    ]


@pytest.mark.parametrize("decision", [Allow(), Block("No.")])
def test_an_earlier_items_text_passes_a_held_call_in_sequence(stage, decision):
    text = {"type": "output_text", "text": "Late.", "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "content": [text]}
    events = stream(
        added(message | {"content": []}),
        part("content_part.added", content_index=0, part=text | {"text": ""}),
        added(SHELL, 1),
        part("output_text.delta", content_index=0, delta="Late."),
        done(SHELL, 1),
        done(message),
        output=[message, SHELL],
    )
    gate = gate_for(RESPONSES)

    ahead = gate.feed(b"".join(events))
    sent = ahead + gate.release([decision])

    assert b'"delta":"Late."' in ahead and b"shell" not in ahead
    assert stage.seen(RESPONSES, sent, "events") == stage.seen(RESPONSES, sent, "helper")


def test_a_cut_call_is_unreadable_even_if_it_is_free_form():
    custom = {"type": "custom_tool_call", **IDS, "name": "sql", "input": "DELETE FROM t"}
    body = {"status": "incomplete", "output": [SHELL, SHELL | {"status": "incomplete"}, custom]}

    calls, _ = gated(RESPONSES, json.dumps(body).encode())

    assert [call.unreadable for call in calls] == [False, True, True]


def test_arguments_for_no_known_call_are_refused():
    with pytest.raises(Refused, match="did not begin"):
        gated(RESPONSES, stream(part("function_call_arguments.delta", delta="{}"), output=[]))


def request(input, **fields):
    return json.dumps({"model": "m", "input": input, **fields}).encode()


@pytest.mark.parametrize("item", [each[0] for each in CLIENT_CALLS[:-1]], ids=lambda i: i["type"])
def test_a_stored_conversation_gets_the_output_that_it_lacks(item):
    (call,), _ = gated(RESPONSES, reply(IDS | item, False))

    mended = mend(request("Go on.", previous_response_id="r"), [(call, "No.")])

    output, question = json.loads(mended)["input"]
    assert TypeAdapter(ResponseInputItem).validate_python(output).type == output["type"]
    assert "c" in (output.get("call_id"), output.get("approval_request_id"))
    assert question == {"role": "user", "content": "Go on."}
    assert mend(mended, [(call, "No.")]) is mended


def test_a_request_with_its_own_history_gets_no_output():
    body = request("Hello.", previous_response_id=None)

    assert mend(body, [(ToolCall("c", "f", {}), "No.")]) is body


def test_reasoning_that_led_to_a_blocked_call_is_not_sent_back():
    other = {"type": "function_call", "call_id": "d", "name": "read", "arguments": "{}"}
    body = json.dumps({"output": [REASONING, SHELL, other | {"id": "fc_2"}]}).encode()
    _, sent = gated(RESPONSES, body, lambda call: Block("No.") if call.id == "c" else Allow())
    output, intact = json.loads(sent)["output"], [REASONING | {"id": "rs_2"}, SHELL]
    notice = {key: value for key, value in output[1].items() if key != "id"}
    references = [{"type": "item_reference", "id": item["id"]} for item in output[:2]]

    assert json.loads(mend(request(output + intact)))["input"] == [notice, other, *intact]
    assert [item["role"] for item in json.loads(mend(request(references)))["input"]] == [
        "assistant"
    ]


def test_an_event_of_any_depth_is_either_rewritten_or_refused():
    call = event({"type": "response.output_item.done", "output_index": 1, "item": SHELL})
    earlier = event({"type": "response.output_text.done", "output_index": 0, "text": "deep"})
    outcomes = set()

    for depth in range(sys.getrecursionlimit() - 150, sys.getrecursionlimit()):
        nested = earlier.replace(b'"deep"', b"[" * depth + b"]" * depth)
        try:
            outcomes.add(b"[[" in gate_for(RESPONSES).feed(call + nested))
        except Refused as refused:
            outcomes.add(refused.code)

    assert outcomes <= {True, "provider_error"}
