import json
import random
from contextlib import suppress

import pytest

from haltwire.dialects.gates import repeats, results_in
from haltwire.kernel.errors import Refused
from tests.support.gating import dialect_of, spoiled
from tests.support.wires import CHAT, MESSAGES, RESPONSES, every_wire

USER = {"role": "user", "content": "Go on."}
REMINDER = "<system-reminder>Turn {}.</system-reminder>"


def turn(wire, number, *steps):
    """The model's calls and their results. Each step is a name, arguments and a result."""
    steps = [(f"c{number}_{n}", *step) for n, step in enumerate(steps)]
    if wire is MESSAGES:
        uses = [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a, _ in steps]
        results = [{"type": "tool_result", "tool_use_id": i, "content": r} for i, *_, r in steps]
        return [{"role": "assistant", "content": uses}, {"role": "user", "content": results}]
    functions = {id: {"name": name, "arguments": json.dumps(args)} for id, name, args, _ in steps}
    if wire is CHAT:
        calls = [{"id": id, "function": function} for id, function in functions.items()]
        results = [{"role": "tool", "tool_call_id": id, "content": r} for id, *_, r in steps]
        return [{"role": "assistant", "tool_calls": calls}, *results]
    return [
        {"type": "reasoning", "id": f"rs_{number}"},
        *({"type": "function_call", "call_id": id, **each} for id, each in functions.items()),
        *({"type": "function_call_output", "call_id": id, "output": r} for id, *_, r in steps),
    ]


def trailing_results(dialect, body):
    return [(result.call, result.text) for result in results_in(dialect, body) if result.is_new]


def ask(question, wire, *turns):
    conversation = [USER, *(message for each in turns for message in each)]
    return question(dialect_of(wire), json.dumps(wire.body(conversation)).encode())


def results(wire, *turns):
    found = ask(trailing_results, wire, *turns)
    return [(call.name, call.arguments, text) for call, text in found]


LS, CAT = ("ls", {"a": 1, "b": 2}, "two files"), ("cat", {}, '{"x": 1, "y": 2}')


@every_wire
def test_only_results_after_the_models_last_turn_are_new(wire):
    history = turn(wire, 1, LS), turn(wire, 2, CAT, LS)

    assert results(wire, *history) == results(wire, *history, [USER]) == [CAT, LS]
    assert results(wire, *history, [{"role": "assistant", "content": "Done."}, USER]) == []


@every_wire
def test_a_results_text_is_whole_however_it_is_wrapped(wire):
    parts = [{"type": "text", "text": "a"}, {"type": "image"}, {"type": "text", "text": REMINDER}]

    assert results(wire, turn(wire, 1, ("f", {}, parts))) == [("f", {}, f"a\n{REMINDER}")]


def test_a_result_whose_call_is_stored_at_the_provider_has_only_an_id():
    output = {"type": "shell_call_output", "call_id": "c", "output": [{"stdout": "hi"}]}

    ((call, text),) = ask(trailing_results, RESPONSES, [output])

    assert (call.id, call.name, text) == ("c", "", "hi")


@every_wire
def test_repeats_ignore_ids_and_order(wire):
    reordered = ("cat", {}, '{"y":2,"x":1}'), ("ls", {"b": 2, "a": 1}, "two files")
    turns = turn(wire, 1, LS), turn(wire, 2, LS, CAT), turn(wire, 3, *reordered)

    assert [ask(repeats, wire, *turns[:count]) for count in range(4)] == [0, 1, 1, 2]


@every_wire
@pytest.mark.parametrize("other", [("dir", *LS[1:]), ("ls", {}, LS[2]), (*LS[:2], "no files")])
def test_another_call_or_result_starts_the_count_again(wire, other):
    steps = [LS, other, LS, LS]

    assert ask(repeats, wire, *(turn(wire, n, step) for n, step in enumerate(steps))) == 2


@every_wire
def test_a_person_resets_the_count_and_a_system_message_does_not(wire):
    one, two, three = (turn(wire, number, LS) for number in range(3))

    assert ask(repeats, wire, one, [USER], two, three) == 2
    assert ask(repeats, wire, one, two, three, [USER]) == 0
    assert ask(repeats, wire, one, [{"role": "system", "content": "Hurry."}], two, three) == 3


def test_reminders_and_cache_markers_do_not_hide_a_loop():
    turns = [turn(MESSAGES, n, ("ls", {}, f"same\n\n{REMINDER.format(n)}")) for n in range(3)]
    turns[1][1]["content"].append({"type": "text", "text": REMINDER.format("x")})
    marked = {"type": "text", "text": "same", "cache_control": {"type": "ephemeral"}}

    assert ask(repeats, MESSAGES, *turns, turn(MESSAGES, 4, ("ls", {}, [marked]))) == 4


def test_different_pictures_are_different_results():
    shots = [("look", {}, [{"type": "image", "source": {"data": data}}]) for data in "abb"]

    assert ask(repeats, MESSAGES, *(turn(MESSAGES, n, s) for n, s in enumerate(shots))) == 2


@every_wire
def test_odd_shapes_are_read_or_refused(wire):
    chance, dialect = random.Random(1), dialect_of(wire)
    request = wire.body([USER, *turn(wire, 1, LS, CAT), *turn(wire, 2, LS, CAT)])
    bodies = [json.dumps(spoiled(request, chance, 0.06)).encode() for _ in range(500)]

    for body in [*bodies, b"", b"\xff", b'{"messages": [' + b"[" * 5000]:
        assert repeats(dialect, body) <= 2
        with suppress(Refused):
            assert all(isinstance(text, str) for _, text in trailing_results(dialect, body))
