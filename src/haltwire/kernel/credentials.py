"""The shapes of secrets, and the checks that tell them from variables, types and words."""

import re
from collections.abc import Iterator

from haltwire.kernel.patterns import Span
from haltwire.kernel.shapes import START, Shape, before

_KEY = "[A-Za-z0-9_-]"
_PREFIXED = "|".join(
    (
        rf"(?:sk-|xai-|pplx-|gsk_|hf_|r8_|npm_|whsec_|github_pat_|gh[pousr]_){_KEY}{{20,}}",
        rf"(?:hw_|obx_live_|obx_test_|glpat-|GOCSPX-|ya29\.|pypi-AgE|xox[abeprs]-|xapp-){_KEY}{{16,}}",
        rf"(?:do[opr]_v1_|shp(?:at|ss|ca)_|dckr_pat_|hv[sb]\.|lin_api_|ntn_|tvly-){_KEY}{{24,}}",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        rf"AIza{_KEY}{{30,}}",
        rf"SG\.{_KEY}{{20,}}\.{_KEY}{{20,}}",
        rf"eyJ{_KEY}{{8,}}\.eyJ{_KEY}{{4,}}\.{_KEY}*",
    )
)
_WORDS = re.compile(rb"[a-z]+[0-9]{0,3}(?:[_.-]+(?:[a-z]+[0-9]{0,3}|[0-9]{1,4}))*")
_LONG_RUN = re.compile(rb"[a-z0-9]{20}")


def is_words(value: bytes) -> bool:
    """Whether this reads as a name, such as `hf_hub_download_with_retries`."""
    return len(value) < 100 and bool(_WORDS.fullmatch(value)) and not _LONG_RUN.search(value)


def _prefixed(text: bytes, start: int, end: int) -> Iterator[Span]:
    if not is_words(text[start:end]):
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


_URL_PASSWORD = r"://[\w.%+@-]*:[\w.%+~!*=:^@$&#()-]+@"


def _url_password(text: bytes, start: int, end: int) -> Iterator[Span]:
    start = text.index(b":", start + 1) + 1
    if not _NOT_A_VALUE.match(text[start : end - 1]):
        yield start, end - 1


_PASSWORDS = r"password|passwd|passphrase|(?-i:_PASS)|(?:db|smtp|mail|admin|user)_pass"
NAMES = (
    rf"{_PASSWORDS}|pwd|secret|token|authorization|secret_key_base"
    r"|(?:api|access|secret|private|account|signing|encryption|master)[_-]?key"
)
_SYMBOLS = r"\w.+/=~@%!#*^:?\-"
_VALUE = f"[{_SYMBOLS}]"
_QUOTED = r"[!#-&(-\[\]-~]"
_SIGN = r"=|(?:: \w+)? +:?= | => |: *"
_ASSIGNMENT = (
    rf"(?i:{NAMES})(?:={_VALUE}[{_SYMBOLS}$]{{3}}{_VALUE}*|(?:\\?[\"'])?: +{_VALUE}{{6,}}"
    rf"| += {_VALUE}{{16,}}|(?:\\?[\"'])?\]?(?:{_SIGN})\\?[\"']{_QUOTED}{{4,}}\\?[\"'])"
)
_PARTS = re.compile(rf"""([\w-]+)[\\"'\]]*({_SIGN})(\\?["'])?([^\\"']+)""".encode())
_REST = re.compile(rf"(?:\$+{_VALUE}+|&(?![\w.\[\]-]*=|amp;){_VALUE}+)+".encode())
"""More of a password, unless it is the next field of a query."""
_SECRET_NAME = re.compile(rf"(?:{NAMES})\Z".encode(), re.IGNORECASE)
_PASSWORD_NAME = re.compile(rf"(?:{_PASSWORDS})\Z".encode(), re.IGNORECASE)
_OTHER_TOKEN = re.compile(
    rb"(?:page|next|continuation|cursor|sync|idempotency|cancel|cancellation|progress|start|stop"
    rb"|starting|request|change|lock|end|[be]os|pad|unk|sep|cls|mask|max|per)[_-]?token\Z",
    re.IGNORECASE,
)
_NOT_A_VALUE = re.compile(
    rb"(?i:none|null|nil|true|false|undefined|string|required|optional)\Z|\W+\Z|\w+://"
    rb"|[=%*?:^<{\[(,)`]|\$[{(]|\$[A-Za-z_]+\Z|[^{]*\{[\w.{]*\}|[^\[]*\[[A-Z_]+\]"
)
_REFERENCE = re.compile(rb"[A-Za-z_]+(?:(?:\.|::|\?\.)[A-Za-z_]\w*)*[.:?!]?\Z")
_COLOUR = re.compile(rb"#[0-9a-fA-F]{6}")
_MENTION = re.compile(rb"passw|secret|token|key|pwd|auth", re.IGNORECASE)
_KEY_TYPE = re.compile(rb"(?:\w+\.)?[A-Z]\w*(?:Key|KeyTypes?|Token|Secret)")
_STAND_IN = re.compile(
    rb"(?i:none|null|true|false|string)?|[^\w\x80-\xff]+|\$[A-Z_]+|\$\{\w+\}|\$?\{\{[\w. ]+\}\}"
    rb"|<[\w -]+>|(?:\w+ )?\[[A-Z_]+\]"
)
_PATH = re.compile(rb"(?:~|\.{0,2})/[\w./-]+")


def names_a_secret(name: bytes) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _OTHER_TOKEN.search(name)


def _could_be_secret(name: bytes, value: bytes) -> bool:
    if _NOT_A_VALUE.match(value):
        return False
    if value.startswith(_PATH_STARTS) and not (is_random(value) and len(value) >= 40):
        return False
    # Parsers and tokenizers have tokens too, and theirs are words.
    is_word = (value.isalpha() and len(value) < 16) or _COLOUR.fullmatch(value)
    return not (is_word and name.lower() == b"token")


def _assignment(text: bytes, start: int, end: int) -> Iterator[Span]:
    parts = _PARTS.match(text, start, end)
    if not parts:
        return
    name, sign, quote, value = parts.groups()
    is_other = name.lower() == b"token" and _OTHER_TOKEN.search(before(text, start, 16) + name)
    if is_other or not _could_be_secret(name, value):
        return
    if not (
        _names_a_variable(value) if quote else _is_code(name, sign, value, text[end : end + 1])
    ):
        yield parts.span(4)
        # Given apart, so that an approver who must see the rest is still spared the start.
        if not quote and (rest := _REST.match(text, end, end + 64)):
            yield parts.start(4), rest.end()


def _names_a_variable(value: bytes) -> bool:
    if not _REFERENCE.match(value):
        return False
    return bool(_SECRET_NAME.fullmatch(value) and value != b"password") or (
        b"_" in value and bool(_MENTION.search(value))
    )


def _is_code(name: bytes, sign: bytes, value: bytes, following: bytes) -> bool:
    """Whether an unquoted value is a variable, a call or a type."""
    if following in (b"(", b"[") or _KEY_TYPE.fullmatch(value):
        return True
    if following in (b",", b")") and is_words(value) and _MENTION.search(value):
        return True
    if not _REFERENCE.match(value):
        return False
    if sign != b"=" or b"." in value or following in (b",", b")", b"}"):
        return True
    return name.islower() and (value == name or (b"_" in value and _names_a_variable(value)))


def is_secret_value(name: bytes, value: bytes) -> bool:
    """For the member of an object whose name is that of a secret."""
    if _STAND_IN.fullmatch(value):
        return False
    if _PASSWORD_NAME.search(name):
        return True
    if name.lower().endswith(b"authorization") or name.lower() == b"token":
        # These have everyday meanings too, and a scheme such as `Bearer` stays in view.
        return len(value.split()) == 1 and _could_be_secret(name, value)
    return not _PATH.fullmatch(value) or (
        is_random(value) and len(value) >= 40 and b"." not in value
    )


_MEMBER = rf'(?i:{NAMES})" ?: ?"'
_PAIR = rf'(?i:(?:name|key)"? ?: ?"?[\w.-]*(?:{NAMES}))'
"""Variables and headers often come as a name and then a value, in JSON or YAML."""
_STRING = rb'"((?:[^"\\\n]++|\\.)++)"'
_YAML_SCALAR = rb"""'([^'\n]++)'|(?<= )([^\s"'#|>][^\s"]*+)(?=\r?\n|\Z)"""
_MEMBERS_VALUE = re.compile(rb'" ?: ?' + _STRING)
_PAIRS_VALUE = re.compile(rb'"?[,\r\n]\s*+"?(?i:value)"? ?: ?(?:%b|%b)' % (_STRING, _YAML_SCALAR))
_LAST_WORD = re.compile(rb"[\w-]*\Z")


def _member(text: bytes, start: int, _: int) -> Iterator[Span]:
    return _named(text, text.index(b'"', start), _MEMBERS_VALUE)


def _pair(text: bytes, _: int, end: int) -> Iterator[Span]:
    return _named(text, end, _PAIRS_VALUE)


def _named(text: bytes, name_end: int, following: re.Pattern[bytes]) -> Iterator[Span]:
    """Data that a tool gives as text. A value may hold anything, but the text may be a program."""
    if not (found := following.match(text, name_end)):
        return
    lead, (start, end) = before(text, name_end, 32), found.span(found.lastindex or 0)
    name, value = _LAST_WORD.findall(lead)[0], text[start:end]
    is_choice = lead.removesuffix(name).endswith(b'? "')
    if is_choice or _names_a_variable(value) or (b" " in value and _MENTION.search(value)):
        return
    is_likely = _PASSWORD_NAME.search(name) or (
        _could_be_secret(name, value) and not _REFERENCE.match(value.strip())
    )
    if is_likely and names_a_secret(name) and is_secret_value(name, value):
        yield start, end


_LONG = r"[\w+/=%:-]{16,}"
_INTRODUCED = (
    rf"(?:(?i:password|passcode)(?: is:? | += |:)|(?i:<(?:{NAMES})>|--[a-z-]*(?:{NAMES}) )"
    rf"|ENV \w*(?i:{NAMES}) |[A-Z]_PASSWORD', ?'| (?:-u|--user) [\"']?[\w.@-]+:)"
    rf"[\"'`]?\w[{_SYMBOLS}$&]{{5,}}"
)
_INTRODUCTION = re.compile(rb" -[^:]+:[\"'`]?|\w+:[\"'`]?|.*[ >\"'`]")
_HINTED = rf"(?:_KEY(?:=|: | = )[\"']?|[?&]sig=|(?i:session(?:_?id)?)=|\"auth\": ?\"){_LONG}"
_HINT = re.compile(rb"[^=:]*[=:] ?[\"']?")
_GENERATED = re.compile(rb"(?=.*[0-9]).*?[A-Za-z0-9]{15}")
_MIXED = re.compile(rb"(?=.*[0-9])(?=.*[A-Za-z])(?!.*\.[A-Za-z_])")


def _introduced(text: bytes, start: int, end: int) -> Iterator[Span]:
    """Prose and command lines put ordinary words here too, so it takes letters and digits."""
    if text[start] == ord(" ") and b"curl " not in before(text, start + 1, 200):
        return  # Other programs take `-u user:group` or `-u host:path`.
    if lead := _INTRODUCTION.match(text, start, end):
        value = text[lead.end() : end].partition(b"&&")[0].rstrip(b".:?")
        is_code = text.startswith((b"(", b"["), end) or (is_words(value) and _MENTION.search(value))
        if (
            _MIXED.match(value)
            and not is_code
            and not _OTHER_TOKEN.search(lead[0].rstrip(b" >\"'"))
        ):
            yield lead.end(), lead.end() + len(value)


def _hinted(text: bytes, start: int, end: int) -> Iterator[Span]:
    """Under a name that is only sometimes a secret's, the value has to look generated."""
    if lead := _HINT.match(text, start, end):
        value = text[lead.end() : end]
        is_public = before(text, start, 11).endswith((b"PUBLIC", b"PUBLISHABLE"))
        if _GENERATED.match(value) and not (is_public or value.startswith(_PATH_STARTS)):
            yield lead.end(), end


_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:-{0,4}[^-])*"
_BASE64 = re.compile(rb"(?:\\[nr])*([A-Za-z0-9+/]+=*)")
_BLANK = re.compile(rb"(?:\s|\\[nr])*")
_FIRST_LINE_WITHIN_BYTES = 200
_NEXT_LINE_WITHIN_BYTES = 40


def is_random(value: bytes) -> bool:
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
        is_tail = first and (line.endswith(b"=") or (is_random(line) and line[:1] != b"/"))
        if is_tail or (len(line) >= 40 and is_random(line)):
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
    Shape(_MEMBER, _member),
    Shape(_PAIR, _pair),
    Shape(_INTRODUCED, _introduced),
    Shape(_HINTED, _hinted),
    Shape(_PRIVATE_KEY, _private_key, hint="PRIVATE KEY", spans_lines=True, cue=b"-----"),
)
