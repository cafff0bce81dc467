"""The verdict on a prompt, and the text that may stand for the user's newest message."""

from collections import Counter
from hashlib import sha256
from typing import NamedTuple

from msgspec.structs import replace

from haltwire.kernel.conversations import NoteNewest
from haltwire.kernel.redaction import redactor_for
from haltwire.kernel.verdicts import Action, Effect, Stage, Verdict
from haltwire.runtime.offloading import off_loop
from haltwire.runtime.openbox import answers
from haltwire.runtime.openbox.reading import Prompt
from haltwire.runtime.openbox.visit import Visit
from haltwire.runtime.referee import Case
from haltwire.store.tables import CONVERSATIONS
from haltwire.wire.openbox import Answer, Event


class Judged(NamedTuple):
    """Not yet on record."""

    action: Action
    verdict: Verdict
    has_earlier_turns: bool
    newest: str
    """The part of the prompt that a client can replace."""
    masked: str
    found: Counter[str]


async def signal(visit: Visit, event: Event, prompt: Prompt) -> Answer:
    """Only a no is given here. The prompt comes again, to be masked or approved, with its call."""

    async def refuse(case: Case) -> Answer:
        (verdict,), _ = await case.weigh([action := _action(prompt)])
        if verdict.effect < Effect.BLOCK:
            return Answer("allow")
        return answers.to_check(await case.record(action, verdict, ""), event)

    if prompt.can_be_replaced:
        await note_newest(visit, prompt.text)
    return await visit.ask(refuse)


async def note_newest(visit: Visit, *spellings: str) -> None:
    """So that it can be told from the earlier turns that a client joins it to."""
    if visit.habits.joins_turns:
        fingerprints = " ".join(_fingerprint(visit, text) for text in spellings)
        await visit.governor.store.submit(NoteNewest(visit.run_id, fingerprints))


async def judge(visit: Visit, case: Case, prompt: Prompt, *, is_first: bool) -> Judged:
    """What would be masked where no client can mask it blocks."""
    (verdict,), _ = await case.weigh([action := _action(prompt)])
    is_users = is_first or not visit.habits.writes_later_prompts
    start = await _start_of_newest(visit, prompt.text) if is_users else None
    newest = masked = prompt.text[start:]
    found = Counter[str]()
    if verdict.redact and verdict.effect < Effect.BLOCK:
        mask, stuck = redactor_for(verdict.redact).text, Counter[str]()
        fixed = prompt.text[:start] if start else ""
        if start is None and visit.habits.screens_one_turn:  # Any line but the last may be earlier.
            fixed = prompt.text.rpartition("\n")[0]
        await off_loop(len(prompt.text), mask, fixed if prompt.can_be_replaced else newest, stuck)
        if stuck:
            what = "An earlier turn cannot be masked, and" if fixed else "The prompt"
            reason = f"{what} may not hold: {', '.join(sorted(stuck))}."
            verdict = replace(verdict, effect=Effect.BLOCK, reason=reason)
        else:
            masked = await off_loop(len(newest), mask, newest, found)
    return Judged(action, verdict, bool(start), newest, masked, found)


async def _start_of_newest(visit: Visit, text: str) -> int | None:
    """None if it cannot be told."""
    if not (visit.habits.joins_turns and "\n" in text):
        return 0
    conversation = await visit.governor.store.read(CONVERSATIONS.get, visit.run_id)
    for known in conversation.newest.split() if conversation else ():
        start = len(text) - int(known.partition(":")[0])
        begins_a_line = start == 0 or (start > 0 and text[start - 1] == "\n")
        if begins_a_line and _fingerprint(visit, text[start:]) == known:
            return start
    return None


def _fingerprint(visit: Visit, text: str) -> str:
    digest = sha256((visit.run_id + text).encode()).hexdigest()
    return f"{len(text)}:{visit.case().keyed(digest)}"


def _action(prompt: Prompt) -> Action:
    return Action(stage=Stage.PROMPT, model=prompt.model, prompt=prompt.text)
