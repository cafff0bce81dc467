import json

from haltwire.dialects.chat import Chat
from haltwire.dialects.prompt import ModelLimits
from haltwire.kernel.accounts import Bookmark
from haltwire.runtime.history import History

LIMITS = ModelLimits(context_tokens=10**7, output_tokens=1000, image_tokens=1000)


def chat(*texts):
    turns = [{"role": "user", "content": text} for text in texts]
    return Chat(json.dumps({"model": "m", "messages": turns}).encode())


def test_a_run_of_huge_requests_keeps_its_newest_and_spares_other_runs():
    history = History()
    history.remember("small", chat("a" * 5000), None, 100)

    for number in range(12):
        huge = chat(*(f"{number} {turn}" for turn in range(20_000)))
        history.remember("huge", huge, history.compare("huge", huge, LIMITS, Bookmark()), 100)

    assert history.compare("small", chat("a" * 5000), LIMITS, Bookmark()).input_tokens < 300
    assert history.compare("huge", huge, LIMITS, Bookmark()).input_tokens < 300


def test_a_long_conversation_keeps_one_place_and_leaves_the_others_to_its_siblings():
    history, turns = History(), ["Main task. " * 500]
    history.remember("run", chat("Sibling. " * 500), None, 100)

    for number in range(50):
        turns.append(f"Turn {number}.")
        history.remember(
            "run", chat(*turns), history.compare("run", chat(*turns), LIMITS, Bookmark()), 100
        )

    assert history.compare("run", chat("Sibling. " * 500), LIMITS, Bookmark()).input_tokens < 300
