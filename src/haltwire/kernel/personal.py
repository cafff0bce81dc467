"""The shapes of personal data, and the checks that tell them from code, versions and ids."""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address

from haltwire.kernel.shapes import ESCAPE, START, Shape, Span, before

# The standard library's `re` sees only slices of bounded length here.
_JOINED_BEFORE = re.compile(rb"[0-9][.-]\Z|\b[0-9a-fA-F]{4,}-\Z")
_JOINED_AFTER = re.compile(rb"\.[0-9]|-[0-9a-fA-F]+\b")


def _stands_alone(text: bytes, start: int, end: int) -> bool:
    """Whether the digits are not a piece of a fraction, a UUID or a longer serial number."""
    return not (
        _JOINED_BEFORE.search(before(text, start, 13)) or _JOINED_AFTER.match(text, end, end + 14)
    )


def _digits(text: bytes) -> bytes:
    return text.translate(None, b" .-+()")


_LETTER = r"A-Za-z\x{C0}-\x{52F}"
_ESCAPED_LETTER = r"\\u0(?:0[c-fC-F]|[1-4][0-9a-fA-F])[0-9a-fA-F]"
_WORD = rf"(?:[{_LETTER}0-9_]|{_ESCAPED_LETTER})+"
_EMAIL = (
    rf"(?:{ESCAPE})?{_WORD}(?:(?:[.%+-]+|'){_WORD})*[+-]?"
    rf"@(?:[{_LETTER}0-9][{_LETTER}0-9-]*\.)+(?:[A-Za-z]{{2,}}|[\x{{400}}-\x{{4FF}}]{{2,}})"
)
_LEADING_ESCAPE = re.compile(rf"(?!{_ESCAPED_LETTER})(?:{ESCAPE})".encode())
_OBJECTS = frozenset(b"self this np torch".split())
_EXTENSIONS = frozenset(
    b"png jpg jpeg gif svg webp js ts css json yaml yml txt patch tgz gz "
    b"service socket timer target".split()
)
_URL_USER = re.compile(rb"://[^\s/\"',]*\Z")


def _email(text: bytes, start: int, end: int) -> Iterator[Span]:
    lead = before(text, start, 80)
    after_backslash = lead.endswith(b"\\")
    if escape := _LEADING_ESCAPE.match(text, start) or (
        after_backslash and _LEADING_ESCAPE.match(text, start - 1)
    ):
        start = escape.end()
    elif after_backslash and text[start] == ord("\\"):
        start -= 1  # An escape within an escape goes whole, so that the JSON stays valid.
    user, _, domain = text[start:end].partition(b"@")
    if user in (b"", b"+", b"-", b"git") or text[end : end + 1] in (b"(", b"_"):
        return
    if not (_is_code(domain) or _URL_USER.search(lead)):
        yield start, end


def _is_code(domain: bytes) -> bool:
    """A matrix product, a file or a service unit has an at sign too."""
    first, *_, last = domain.split(b".")
    return last in _EXTENSIONS or (first in _OBJECTS and last != b"com")


_SIXTEEN = r"(?:4\d{3}|5[0-8]\d\d|2[2-7]\d\d|35\d\d|6[0245]\d\d)"
_CARD = (
    rf"{START}(?:{_SIXTEEN}(?:\d{{12}}|(?: \d{{4}}){{3}}|(?:-\d{{4}}){{3}})"
    r"|3[47]\d\d[ -]?\d{6}[ -]?\d{5}|3[068]\d\d[ -]?\d{6}[ -]?\d{4}|62\d{17})\b"
)
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")


def _card(text: bytes, start: int, end: int) -> Iterator[Span]:
    digits = _digits(text[start:end])
    luhn = sum(digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)) - ord("0") * len(digits)
    if luhn % 10 == 0 and _stands_alone(text, start, end):
        yield start, end


_NATIONAL = r"[2-9]\d\d-\d{3}-\d{4}|[2-9]\d\d\.[2-9]\d\d\.\d{4}"
_PHONES = (
    rf"{START}(?:1[-.])?(?:{_NATIONAL})\b",
    r"\([2-9]\d\d\) ?\d{3}[-. ]\d{4}\b",
    r"\+1[ .-]?(?:\([2-9]\d\d\)|[2-9]\d\d)[ .-]?\d{3}[ .-]?\d{4}\b",
)
_INTERNATIONAL = (
    r"\+[2-9](?:\d{9,13}|\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?\d{1,8}|[ .-]\d{1,12})"
    r"(?:[ .-]\d{2,8}){0,5})\b"
)
_FRACTION = re.compile(rb"[^.]*\.[^.]*\Z")


def _phone(text: bytes, start: int, end: int) -> Iterator[Span]:
    is_sum = text[start] == ord("+") and before(text, start, 2)[-1:].isalnum()
    if not is_sum and _stands_alone(text, start, end):
        yield start, end


def _international(text: bytes, start: int, end: int) -> Iterator[Span]:
    number = text[start:end]
    while len(_digits(number)) > 15 and b" " in number:
        number = number.rpartition(b" ")[0]
    digits = _digits(number)
    if 9 <= len(digits) <= 15 and not digits.endswith(b"000000") and not _FRACTION.match(number):
        yield from _phone(text, start, start + len(number))


_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN = r"{}(?:{})\b".format(
    START,
    "|".join(
        rf"(?:{countries.replace(' ', '|')})\d\d(?: ?[A-Z0-9]){{{length - 4}}}"
        for length, countries in _IBAN_COUNTRIES.items()
    ),
)


def _iban(text: bytes, start: int, end: int) -> Iterator[Span]:
    account = _digits(text[start:end]).decode()
    if int("".join(str(int(symbol, 36)) for symbol in account[4:] + account[:4])) % 97 == 1:
        yield start, end


_SSN = rf"{START}(?:\d{{3}}-\d\d-\d{{4}}|(?i:ssn)[\"':=# ]{{1,5}}\d{{3}} ?\d\d ?\d{{4}})\b"


def _ssn(text: bytes, start: int, end: int) -> Iterator[Span]:
    number = text[start:end].lstrip(b"SsNn\"':=# ")
    digits = _digits(number)
    unissued = digits.startswith((b"000", b"666")) or digits[3:5] == b"00" or digits[5:] == b"0000"
    if not unissued and _stands_alone(text, start, end):
        yield end - len(number), end


_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{START}{_OCTET}(?:\.{_OCTET}){{3}}\b"
_VERSION_BEFORE = re.compile(
    rb"(?:(?:version|\bver|\brelease|\bsection|\boid|identifier|\xa7)\W{0,5}|\w[=~<>!]=|\w\.|[a-z]-"
    rb"|(?:chrome|safari|firefox|edg|opr)/)\Z",
    re.IGNORECASE,
)
_VERSION_AFTER = re.compile(rb"\.\w|[-+][A-Za-z]|-\d(?![\d.])")
_GROUP = "[0-9a-fA-F]{1,4}"
_IPV6 = (
    rf"{START}(?:[23][0-9a-fA-F]{{3}}|[fF][c-eC-E][0-9a-fA-F]{{2}})"
    rf"(?:(?::{_GROUP}){{7}}\b|(?::{_GROUP}){{0,6}}::(?:{_GROUP}(?::{_GROUP}){{0,5}}\b)?)"
)
_SLICE = re.compile(rb"\d+::\d*\Z")


def _ipv4(text: bytes, start: int, end: int) -> Iterator[Span]:
    if text.startswith((b"0.", b"127.", b"255."), start):
        return  # The same on every machine, and code stops working without them.
    if not (_VERSION_BEFORE.search(before(text, start, 16)) or _VERSION_AFTER.match(text, end)):
        yield start, end


def _ipv6(text: bytes, start: int, end: int) -> Iterator[Span]:
    address = text[start:end]
    try:
        IPv6Address(address.decode())
    except ValueError:
        return
    if not _SLICE.match(address) and not text[end : end + 1].isalnum():
        yield start, end


PERSONAL = {
    "email": (Shape(_EMAIL, _email),),
    "card": (Shape(_CARD, _card, overlaps=True),),
    "phone": (
        *(Shape(pattern, _phone) for pattern in _PHONES),
        Shape(_INTERNATIONAL, _international),
    ),
    "iban": (Shape(_IBAN, _iban, overlaps=True),),
    "ssn": (Shape(_SSN, _ssn),),
    "ip": (Shape(_IPV4, _ipv4), Shape(_IPV6, _ipv6)),
}
