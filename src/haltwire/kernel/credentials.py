"""The shapes of secrets.

An approver reads commands with these masked, so no shape takes in a space, a quote or anything
else that a shell acts on, and a path or a plain word is never taken for a key.
"""

import re
from collections.abc import Iterator

from haltwire.kernel.shapes import START, Shape, Span, before

_KEY = "[A-Za-z0-9_-]"
_PREFIXED = "|".join(
    (
        rf"(?:sk-|xai-|pplx-|gsk_|hf_|r8_|npm_|whsec_|github_pat_|gh[pousr]_){_KEY}{{20,}}",
        rf"(?:hw_|glpat-|GOCSPX-|ya29\.|pypi-AgE|xox[abeprs]-|xapp-){_KEY}{{16,}}",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        rf"AIza{_KEY}{{30,}}",
        rf"SG\.{_KEY}{{20,}}\.{_KEY}{{20,}}",
        rf"eyJ{_KEY}{{8,}}\.eyJ{_KEY}{{4,}}\.{_KEY}*",
    )
)
_WORDS = re.compile(rb"[a-z]+[0-9]{0,3}(?:[_.-]+(?:[a-z]+[0-9]{0,3}|[0-9]{1,4}))*")
_LONG_RUN = re.compile(rb"[a-z0-9]{20}")


def _is_words(value: bytes) -> bool:
    """Whether this reads as a name, such as `hf_hub_download_with_retries`."""
    return len(value) < 100 and bool(_WORDS.fullmatch(value)) and not _LONG_RUN.search(value)


def _prefixed(text: bytes, start: int, end: int) -> Iterator[Span]:
    if not _is_words(text[start:end]):
        yield start, end


_BEARER = rf"{START}(?:[Bb]earer|(?i:authorization[\"':= ]{{1,5}}(?:basic|token))) [\w.~+/=-]{{8,}}"
_WEBHOOK = r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,}"
_PLAIN = re.compile(rb"[A-Za-z][a-z_.-]*|[A-Z_]+")
_PATH_STARTS = (b"/", b"./", b"../", b"~", b"-")


def _bearer(text: bytes, start: int, end: int) -> Iterator[Span]:
    token = text[start:end].rpartition(b" ")[2]
    if not _PLAIN.fullmatch(token) and not token.startswith(_PATH_STARTS):
        yield end - len(token), end - len(token) + len(token.rstrip(b"."))


def _webhook(text: bytes, start: int, end: int) -> Iterator[Span]:
    yield text.rindex(b"/", start, end) + 1, end


_URL_PASSWORD = r"://[\w.%+-]*:[\w.%+~!*=,:^@-]+@"


def _url_password(text: bytes, start: int, end: int) -> Iterator[Span]:
    yield text.index(b":", start + 1) + 1, end - 1


_NAMES = (
    r"password|passwd|passphrase|secret|token|authorization"
    r"|(?:api|access|secret|private|account|signing|encryption|master)[_-]?key"
)
_VALUE = r"[\w.+/=~@%!#*^:?-]"
_ASSIGNMENT = (
    rf"(?i:{_NAMES})(?:={_VALUE}{{4,}}|(?:\\?[\"'])?: {_VALUE}{{6,}}| = {_VALUE}{{16,}}"
    rf"|(?:\\?[\"'])?\]?(?:=|: ?| :?= | => )\\?[\"']{_VALUE}{{4,}}\\?[\"'])"
)
_PARTS = re.compile(rb"""([\w-]+)[\\"'\]]*(=|: ?| :?= | => )(\\?["'])?([^\\"']+)""")
_SECRET_NAME = re.compile(rf"(?:{_NAMES})\Z".encode(), re.IGNORECASE)
_OTHER_TOKEN = re.compile(
    rb"(?:page|next|continuation|cursor|sync|idempotency|cancel|cancellation|progress|start|stop"
    rb"|end|[be]os|pad|unk|sep|cls|mask|max|per)[_-]?token\Z",
    re.IGNORECASE,
)
_NOT_A_VALUE = re.compile(
    rb"(?i:none|null|nil|true|false|undefined|string|required|optional)\Z|[*=.%#!?:@^-]+\Z"
    rb"|[=%*!?:@#^]|\w+://"
)
_REFERENCE = re.compile(rb"[A-Za-z_]+(?:(?:\.|::|\?\.)[A-Za-z_]\w*)*[.:?!]?\Z")
_MENTION = re.compile(rb"passw|secret|token|key|pwd", re.IGNORECASE)
_ONE_TOKEN = re.compile(rf"{_VALUE}+".encode())


def _names_a_secret(name: bytes) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _OTHER_TOKEN.search(name)


def _could_be_secret(name: bytes, value: bytes) -> bool:
    if _NOT_A_VALUE.match(value):
        return False
    if value.startswith(_PATH_STARTS) and not (_is_random(value) and len(value) >= 40):
        return False
    # Parsers and tokenizers have tokens too, and theirs are words.
    return name.lower() != b"token" or not (value.isalpha() and len(value) < 16)


def _assignment(text: bytes, start: int, end: int) -> Iterator[Span]:
    parts = _PARTS.match(text, start, end)
    if not parts:
        return
    name, sign, quote, value = parts.groups()
    lead = before(text, start, 16)
    if not _names_a_secret(lead + name) or not _could_be_secret(name, value):
        return
    if _REFERENCE.match(value):
        if quote:
            if _MENTION.search(value) and b"_" in value:
                return  # The name of a variable or a field.
        elif sign != b"=" or b"." in value or _is_argument(text, end, name, value):
            return
    elif not quote and text[end : end + 1] in (b"(", b"["):
        return
    yield parts.span(4)


def _is_argument(text: bytes, end: int, name: bytes, value: bytes) -> bool:
    """Whether `name=value` passes a variable, as opposed to setting a password that is a word."""
    if text[end : end + 1] in (b",", b")", b"(", b"[", b"}"):
        return True
    return name.islower() and bool(_MENTION.search(value)) and (b"_" in value or value == name)


def is_secret_member(name: str, value: str) -> bool:
    """Whether an object's member is a secret by its name alone."""
    key = name[-32:].encode(errors="replace")
    if not _names_a_secret(key) or not value.isascii():
        return False
    token = value.encode()
    return bool(_ONE_TOKEN.fullmatch(token)) and _could_be_secret(key, token)


_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:-{0,4}[^-])*"
_BASE64 = re.compile(rb"(?:\\[nr])*([A-Za-z0-9+/]+=*)")
_BLANK = re.compile(rb"(?:\s|\\[nr])*")
_FIRST_LINE_WITHIN_BYTES = 200
_NEXT_LINE_WITHIN_BYTES = 40


def _is_random(value: bytes) -> bool:
    return not (value.islower() or value.isupper() or value.isdigit())


def _private_key(text: bytes, start: int, end: int) -> Iterator[Span]:
    """The lines of the key, whatever line numbers, quotes or indentation stand between them."""
    last = text.index(b"-----", start + 5) + 5
    first = 0
    for run in _BASE64.finditer(text, last, end):
        line, gap = run[1], run.start(1) - last
        if line == b"SECRET" or gap > (
            _NEXT_LINE_WITHIN_BYTES if first else _FIRST_LINE_WITHIN_BYTES
        ):
            break
        is_tail = first and (line.endswith(b"=") or (_is_random(line) and line[:1] != b"/"))
        if is_tail or (len(line) >= 40 and _is_random(line)):
            if first and not _BLANK.fullmatch(text, last, run.start(1)):
                yield first, last
                first = 0
            first, last = first or run.start(1), run.end()
    if first:
        yield first, last


SECRETS = (
    Shape(rf"{START}(?:{_PREFIXED})", _prefixed),
    Shape(_BEARER, _bearer),
    Shape(_WEBHOOK, _webhook),
    Shape(_URL_PASSWORD, _url_password),
    Shape(_ASSIGNMENT, _assignment),
    Shape(_PRIVATE_KEY, _private_key, within_line=False),
)
