"""Make a model's markdown unable to notify anyone, or to hide where a link leads.

Slack's parser is not published, so safety does not rest on reading markdown as it does. Each
dangerous sequence is broken where it stands, in code too, by a character of no width. Nothing is
taken out, so nothing new can form, and the result is still safe after being cut anywhere.
"""

import re

from haltwire.kernel.spelling import plain
from haltwire.slack.text.fences import Stretch, stretches

GAP = "\u200b"

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ADDRESS = r"\s{0,9}<?(?:[a-z][a-z0-9+.-]{0,30}:[^\s)]|//|www\.)"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Each pattern matches the character that the gap goes after.
_PINGS = _any_of(
    r"<(?=\\?[@#]\w|\\?!(?!--|doctype|\[))",
    r"@(?=channel|here|everyone)",
    r"\](?=\([@#]\w)",  # A mention in a canvas.
)
_IN_CODE = _any_of(
    r"(?<=`)`(?=`)",
    rf"\](?=[(:]{_ADDRESS})",
    r"<(?=\w+:[^<>|]*\|)",
)
_IN_PROSE = _any_of(
    r"(?<=`)`(?=`)|(?<=~)~(?=~)",  # So that the only fences are those that we write.
    r"\](?=[(:])",
    r"<(?=[^<>|\s]+\||\w+:[^<>|]*\||a\s|img\s)",
    r"(?<![^\W_])(?<!/)@(?=\w)",
    r"&(?=#|commat;)",
)
_LINK_LABEL_END = re.compile(rf"\](?=\({_ADDRESS})", re.IGNORECASE)


def defuse(markdown: str) -> str:
    """`[label](address)` becomes `[label] (address)`. Ordinary code is left as it is."""
    text = _CONTROLS.sub(lambda control: plain(control[0]), markdown.replace("\r\n", "\n"))
    return "\n".join(_defused(stretch).written() for stretch in stretches(text))


def without_pings(text: str) -> str:
    return _broken(_PINGS, text)


def _defused(stretch: Stretch) -> Stretch:
    text = without_pings(stretch.text)
    if stretch.language is None:
        return Stretch(_broken(_IN_PROSE, _LINK_LABEL_END.sub("] ", text)))
    return Stretch(_broken(_IN_CODE, text), stretch.language)


def _broken(dangers: re.Pattern[str], text: str) -> str:
    return dangers.sub(rf"\g<0>{GAP}", text)
