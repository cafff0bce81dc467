"""The shapes of personal data, and the checks that tell them from code, versions and ids."""

import re
from collections.abc import Iterable, Iterator
from ipaddress import IPv6Address
from string import ascii_letters

from haltwire.kernel.patterns import Span
from haltwire.kernel.shapes import ESCAPE, START, Check, Shape, before

# The standard library's `re` sees only slices of bounded length here.
_JOINED_BEFORE = re.compile(rb"[0-9][.-]\Z|\b[0-9a-fA-F]{4,}-\Z")
_JOINED_AFTER = re.compile(rb"\.[0-9]|-[0-9a-fA-F]+\b")
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))

# Text pasted from a web page or a word processor has spaces and dashes of other kinds.
_SPACE = r"[ \x{A0}\x{2009}\x{202F}]"
_DASH = r"[\x{2010}-\x{2013}-]"
_GAP = rf"(?:{_SPACE}|{_DASH}|\.)"
_IS = r"""(?i:[ _-]?(?:number|num|no))?(?: is)?[\\"':=#.*> ]{1,6}"""
"""What joins a label to its number."""

_SSN_LABELS = "ssn|social[ _-]?security"
_PHONE_LABELS = "phone|telefon|mobile|whatsapp|fax"
LABELS = f"(?:{_SSN_LABELS}|{_PHONE_LABELS}|tel)(?:[ _-]?(?:number|num|no))?"


def _stands_alone(text: bytes, start: int, end: int) -> bool:
    """Whether the digits are not a piece of a fraction, a UUID or a longer serial number."""
    lead = before(text, start, 13)
    is_joined = lead.endswith((b".", b"-")) and _JOINED_BEFORE.search(lead)
    return not (is_joined or _JOINED_AFTER.match(text, end, end + 14))


def _digits(text: bytes) -> bytes:
    return text.translate(None, _NOT_DIGITS)


_LETTER = r"A-Za-z\x{C0}-\x{52F}"
_ESCAPED_LETTER = r"\\u0(?:0[c-fC-F]|[1-4][0-9a-fA-F])[0-9a-fA-F]"
_WORD = rf"(?:[{_LETTER}0-9_]|{_ESCAPED_LETTER})+"
_IN_DOMAIN = rf"(?:[{_LETTER}0-9]|\\?{_ESCAPED_LETTER})"
_EMAIL = (
    rf"(?:{ESCAPE})?{_WORD}(?:(?:[.%+-]+|'){_WORD})*[+-]?"
    rf"(?:@|%40)(?:{_IN_DOMAIN}(?:{_IN_DOMAIN}|-)*\.)+"
    r"(?:xn--[a-z0-9]+|[A-Za-z]{2,}|(?:[\x{400}-\x{4FF}]|\\\\?u04[0-9a-fA-F]{2}){2,})"
)
_EMAIL_HINT = rf"[{_LETTER}0-9_+-](?:@|%40)[{_LETTER}0-9\\-]+\.[{_LETTER}0-9\\]"
_LEADING_ESCAPE = re.compile(rf"(?!{_ESCAPED_LETTER})(?:{ESCAPE})".encode())
_SURELY_MAIL = re.compile(rb"\.(?:com|org|net|edu|gov|co)(?:\.[a-z]{2})?\Z")
_CODE = re.compile(
    rb"\A(?:self|this|np|torch|[1-4]x|v?\d+\.(?:\d+|x))\.|\.(?:[a-z]+[A-Z]\w*|(?i:png|jpe?g|gif|svg"
    rb"|webp|avif|js|ts|css|json|ya?ml|txt|patch|t?gz|zip|data|service|socket|timer|target))\Z"
)
"""A matrix product, a file, a package's version or a service unit has an at sign too."""
_URL_USER = re.compile(rb"://[^\s/?\"',]*\Z")


def _email(text: bytes, start: int, end: int) -> Iterator[Span]:
    lead = before(text, start, 80)
    backslashes = len(lead) - len(lead.rstrip(b"\\"))
    if escape := _LEADING_ESCAPE.match(text, start) or (
        backslashes and _LEADING_ESCAPE.match(text, start - 1)
    ):
        start = escape.end()
    elif backslashes % 2 and text[start] == ord("\\"):
        start -= 1  # An escape within an escape goes whole, so that the JSON stays valid.
    user, _, domain = text[start:end].replace(b"%40", b"@").rpartition(b"@")
    if user in (b"", b"+", b"-", b"git") or _URL_USER.search(lead):
        return
    if _SURELY_MAIL.search(domain) or not (
        text.startswith((b"(", b"_"), end) or _CODE.search(domain)
    ):
        yield start, end


_SIXTEEN = r"(?:4\d{3}|5[0-8]\d\d|2[2-7]\d\d|35\d\d|6[02-57]\d\d)"
_CARD = (
    rf"{START}(?:{_SIXTEEN}(?:(?:{_SPACE}{{0,2}}\d{{4}}){{3}}|(?:(?:{_DASH}|\.)\d{{4}}){{3}})"
    rf"|3[47]\d\d(?:{_GAP}?\d{{6}}{_GAP}?\d{{5}}|(?:{_GAP}\d{{4}}){{2}}{_GAP}\d{{3}})"
    r"|3[068]\d\d[ -]?\d{6}[ -]?\d{4}|62\d{17})\b"
)
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")


def _card(text: bytes, start: int, end: int) -> Iterator[Span]:
    digits = _digits(text[start:end])
    luhn = sum(digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)) - ord("0") * len(digits)
    if luhn % 10 == 0 and _stands_alone(text, start, end):
        yield start, end


_NATIONAL = rf"[2-9]\d\d{_DASH}\d{{3}}{_DASH}\d{{4}}|[2-9]\d\d\.[2-9]\d\d\.\d{{4}}"
_EXTENSION = r"(?:x\d{1,5})?\b"
_PHONES = (
    rf"{START}(?:1[-.])?(?:{_NATIONAL}){_EXTENSION}",
    rf"\([2-9]\d\d\){_GAP}?\d{{3}}{_GAP}?\d{{4}}{_EXTENSION}",
    rf"\+1{_GAP}?(?:\([2-9]\d\d\)|[2-9]\d\d){_GAP}?\d{{3}}{_GAP}?\d{{4}}{_EXTENSION}",
)
_GROUPS = rf"(?:(?:{_GAP}|/)\d{{2,8}}){{0,5}}\b"
_INTERNATIONAL = (
    rf"(?:\+[2-9]\d{{9,13}}|\(\+\d{{1,3}}\){_GAP}?\d{{1,12}}"
    rf"|\+[2-9]\d{{0,4}}(?:{_GAP}?\(\d{{1,4}}\){_GAP}?\d{{1,8}}|{_GAP}\d{{1,12}})){_GROUPS}"
)
_LABELLED_PHONE = (
    rf"(?i:{_PHONE_LABELS}|\btel|\b(?:call|reach|text) (?:me|us) (?:at|on)){_IS}"
    rf"(?:\(\d{{2,5}}\) ?\d{{1,8}}|\d{{1,15}}){_GROUPS}"
)
_NUMBER = re.compile(rb"[(\d]")
_NOT_A_PHONE = re.compile(rb"[^.]*\.[^.]*\Z|\+?(?:19|20)\d\d([-./])\d\d\1\d\d\b|\+\d(?: \d{3})+\Z")
"""A fraction, a date or an amount."""


def _phone(text: bytes, start: int, end: int) -> Iterator[Span]:
    is_sum = text[start] == ord("+") and before(text, start, 2)[-1:].isalnum()
    if not is_sum and _stands_alone(text, start, end):
        yield start, end


def _any_phone(text: bytes, start: int, end: int) -> Iterator[Span]:
    number = text[start:end]
    while len(_digits(number)) > 15 and b" " in number:
        number = number.rpartition(b" ")[0]
    digits = _digits(number)
    if 9 <= len(digits) <= 15 and not (digits.endswith(b"000000") or _NOT_A_PHONE.match(number)):
        yield from _phone(text, start, start + len(number))


def _labelled(check: Check) -> Check:
    """Leaves the label in view."""

    def check_number(text: bytes, start: int, end: int) -> Iterable[Span]:
        number = _NUMBER.search(text, start, end)
        return check(text, number.start(), end) if number else ()

    return check_number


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
_IBAN_LENGTHS = {
    country.encode(): length
    for length, countries in _IBAN_COUNTRIES.items()
    for country in countries.split()
}
_COUNTRY = b"|".join(_IBAN_LENGTHS).decode()
_IBAN = (
    rf"{START}(?:(?:{_COUNTRY}) ?\d\d(?:(?:{_SPACE}|-)?[A-Z0-9]){{11}}"
    rf"|(?:{_COUNTRY.lower()})\d\d(?: ?[a-z0-9]){{4}}(?: ?\d){{7}})"
)
"""As far as the shortest goes. The check reads on to the country's length."""
_IBAN_OF_LENGTH = {
    length: re.compile(rb"(?:(?:[ -]|\xc2\xa0|\xe2\x80[\x89\xaf])?[A-Za-z0-9]){%d}\b" % length)
    for length in _IBAN_COUNTRIES
}
_AS_DIGITS = {byte: str(int(chr(byte), 36)) for byte in (ascii_letters + "0123456789").encode()}


def _iban(text: bytes, start: int, _: int) -> Iterator[Span]:
    if iban := _IBAN_OF_LENGTH[_IBAN_LENGTHS[text[start : start + 2].upper()]].match(text, start):
        symbols = list(filter(None, map(_AS_DIGITS.get, iban[0])))
        if int("".join(symbols[4:] + symbols[:4])) % 97 == 1:
            yield iban.span()


_SSN = rf"{START}\d{{3}}{_DASH}\d\d{_DASH}\d{{4}}\b"
_LABELLED_SSN = rf"(?i:{_SSN_LABELS}){_IS}\d{{3}}{_GAP}?\d\d{_GAP}?\d{{4}}\b"


def _ssn(text: bytes, start: int, end: int) -> Iterator[Span]:
    digits = _digits(text[start:end])
    unissued = digits.startswith((b"000", b"666")) or digits[3:5] == b"00" or digits[5:] == b"0000"
    if not unissued and _stands_alone(text, start, end):
        yield start, end


_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{START}{_OCTET}(?:\.{_OCTET}){{3}}\b"
_VERSION_BEFORE = re.compile(
    rb"(?:(?:version|\bver|\brelease|\bsection|\boid|identifier|\xa7)\W{0,5}|\w[=~<>!]=|\w\.|[a-z]-"
    rb"|(?:chrome|safari|firefox|edg|opr)/)\Z",
    re.IGNORECASE,
)
_VERSION_AFTER = re.compile(rb"\.(?!\d{2,5}(?::| >)|[A-Z][a-z]+ )\w|[-+][A-Za-z]|-\d(?![\d.])")
"""What follows a dot can also be a port, as tcpdump writes it, or the next sentence."""
_GROUP = "[0-9a-fA-F]{1,4}"
_IPV6 = (
    rf"{START}(?:[23][0-9a-fA-F]{{3}}|[fF][c-eC-E][0-9a-fA-F]{{2}})"
    rf"(?:(?::{_GROUP}){{7}}\b|(?::{_GROUP}){{0,6}}::(?:{_GROUP}(?::{_GROUP}){{0,5}}\b)?)"
)
_SLICE = re.compile(rb"\d+::\d*\Z")


def _ipv4(text: bytes, start: int, end: int) -> Iterator[Span]:
    if text.startswith((b"0.", b"127.", b"255."), start):
        return  # The same on every machine, and code stops working without them.
    if text.startswith(b".0.0", end - 4) and text[start + 1] == ord("."):
        return  # Far more often an assembly's version than a network.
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
    "email": (Shape(_EMAIL, _email, hint=_EMAIL_HINT),),
    "card": (Shape(_CARD, _card, overlaps=True),),
    "phone": (
        *(Shape(pattern, _phone) for pattern in _PHONES),
        Shape(_INTERNATIONAL, _any_phone),
        Shape(_LABELLED_PHONE, _labelled(_any_phone)),
    ),
    "iban": (Shape(_IBAN, _iban, overlaps=True),),
    "ssn": (Shape(_SSN, _ssn), Shape(_LABELLED_SSN, _labelled(_ssn))),
    "ip": (Shape(_IPV4, _ipv4), Shape(_IPV6, _ipv6)),
}
