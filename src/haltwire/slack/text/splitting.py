"""Cut a long reply into messages, each of which reads well alone."""

from collections.abc import Iterator

from haltwire.slack.text import sizes
from haltwire.slack.text.defusing import defuse
from haltwire.slack.text.fences import Stretch, stretches


def reply_parts(markdown: str, limit: int = sizes.MARKDOWN) -> list[str]:
    """A model's text, as the `markdown_text` of one message after another. Blank text has none.

    It is cut between paragraphs, else lines, else words. A code block that is cut is fenced again.
    """
    parts: list[str] = []
    for stretch in stretches(defuse(markdown)):
        room = limit - len(Stretch("", stretch.language).written())
        for number, text in enumerate(_pieces(stretch.text, room)):
            piece = Stretch(text, stretch.language).written()
            if parts and number == 0 and len(parts[-1]) + 1 + len(piece) <= limit:
                parts[-1] += "\n" + piece
            else:
                parts.append(piece)
    return [part.strip("\n") for part in parts if part.strip()]


def _pieces(text: str, room: int) -> Iterator[str]:
    if room < 1:
        raise ValueError("The limit leaves no room for text between two fences.")
    start = 0
    while len(text) - start > room:
        # A break in the first quarter would make a stub of a message.
        earliest, end = start + room // 4 + 1, start + room
        breaks = (text.rfind(mark, earliest, end + 1) for mark in ("\n\n", "\n", " "))
        cut = next((found for found in breaks if found >= 0), end)
        yield text[start:cut]
        start = cut + (text[cut] == "\n")
    yield text[start:]
