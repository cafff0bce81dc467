"""What each built-in detector masks, and the code, logs and data that it must leave alone."""

import json
import re

import pytest

from haltwire.kernel.redaction import Detector, Redactor, mask_secrets
from haltwire.kernel.scanner import BUILT_IN

ALL = Redactor(map(Detector, BUILT_IN))
RANDOM = "q7Zk2Lm9Xw4Rt8Bn5Vc1Hs6Jd3Fg0PyA"
KEY_LINES = [RANDOM * 2, "/" + RANDOM[1:] + RANDOM, "Zm9vYg=="]

# The part to be masked is between the guillemets.
MATCHES = {
    "email": [
        "Ann <«ann.lee+tag@mail.example.co.uk»>.",
        "to='«o'brien@example.ie»'",
        "«JOSÉ@münchen.example»",
        "連絡先は«taro@example.jp»です",
        r'"to:\n«ann@example.com»\t"',
        r"\u003c«ann\u0040example.com»\u003e",
        r"«jos\u00e9@example.com» C:\\«\u00e9va@example.com»",
        r"«ann\\u0040example.com»",
        r"«ann@m\u00fcller.de» «\u0438\u0432@\u043f\u0440.\u0440\u0444» «ann@m\\u00fcller.de»",
        "+«ann@example.com»",
        "mailto:«ann@example.com»?subject=hi",
        "https://example.com/users/«ann@example.com»",
        "https://example.com?email=«ann@example.com»",
        "/signup?email=«ann%40example.com»&next=home",
        "«ann@np.edu.sg» or «ann@example.com»(work) or «ann@example.xn--p1ai»",
    ],
    "card": [
        "«4111.1111.1111.1111» «4111  1111  1111  1111» «41111111 11111111»",
        "«4111\xa01111\xa01111\xa01111» «4111\u20131111\u20131111\u20131111»",
        "«3782 8224 6310 005», «6759 6498 2643 8453»",
        "«4111111111111111»",
        r"«4111\u00a01111\u00a01111\u00a01111» «4111\u20131111\u20131111\u20131111»",
        "«5555-5555-5555-4444», exp 12/29",
        "«3782 822463 10005»",
        "order 5000 «4111 1111 1111 1111» 123",
        r"card:\n«6011111111111117».",
    ],
    "phone": [
        "«(415) 555-0132»",
        "call «1-800-555-0199».",
        "«415.555.0132»",
        "tel:«+14155550132»",
        "«+1 (415) 555-0132»",
        "«+49 (0)30 901820»",
        "«+33 1 42 68 53 00»",
        "«+442079460958»",
        "«415-555-0132x204», «(415)-555-0132», «415\u2011555\u20110132»",
        "«(+44) 20 7946 0958», «+4420 7946 0958», «+49 30/901820», «+44\xa020\xa07946\xa00958»",
        "Tel. «020 7946 0958», my mobile is «07700 900123», call me at «415 555 0132»",
        '{"phone_number": "«4155550132»"}',
    ],
    "iban": [
        "«GB82WEST12345698765432»",
        "«BE68 5390 0754 7034» BIC GKCCBEBB",
        "«BE68 5390 0754 7034» «NL91 ABNA 0417 1643 00»",
        "«de89 3704 0044 0532 0130 00» is mine",
        "«DE89-3704-0044-0532-0130-00» or «DE 89\xa03704\xa00044\xa00532\xa00130\xa000»",
    ],
    "ssn": [
        "«078-05-1120» «078\u201305\u20131120»",
        "SSN: «078051120», user_ssn=«078051120»",
        "My social security number is «078 05 1120».",
    ],
    "ip": [
        "http://«10.2.3.4»:8080/",
        "from «198.51.100.7».",
        "«192.168.0.0»/16",
        "«10.0.0.1»-«10.0.0.9»",
        "[«2001:db8:85a3::8a2e:370:7334»]:443",
        "«fe80::1»%eth0",
        "IP «203.0.113.9».443 > «10.0.0.2».5123: Flags [S]",
        "«2001:0db8:0000:0000:0000:ff00:0042:8329»",
        "::ffff:«203.0.113.9»",
    ],
    "secret": [
        *(
            f"use «{prefix}{RANDOM}» here"
            for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-", "sk_live_", "AIza", "hw_op_")
        ),
        "«AKIA" + "Q7ZK2LM9XW4RT8BN»",
        f"«eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}»",
        f"aws_secret_access_key = «/{RANDOM}+abc/def»",
        f"https://hooks.slack.com/services/T0AB/B0CD/«{RANDOM}»",
        "curl -H 'Authorization: Bearer «abc123def456»' https://example.com",
        "Authorization: Basic «YW5uOmh1bnRlcjI=»",
        "postgres://ann:«p@ss-w0rd»@db.example.com/shop",
        r"redis:\/\/:«hunter2»@cache",
        "export DB_PASSWORD=«swordfish»",
        "mysql --password=«hunter2» shop",
        "/login?token=«a1b2c3d4»&next=home",
        "  password: «hunter2»",
        "DB_PASS=«pa$$w0rd» Uid=sa;Pwd=«hunter2»; Password=«Tr0ub4dor&3»",
        'password: str = "«hunter2»"; PASSWORD   = "«hunter2»"',
        "password = «hunter22»",
        "my password is «Hunter2!» <password>«hunter22»</password>",
        "curl -s -u ann:«hunter22» https://example.com && tool --api-key «a1b2c3d4»",
        "define('DB_PASSWORD', '«hunter22»');",
        "mongodb+srv://ann@corp:«p#w0rd(1)»@db.example.com/shop",
        f"STRIPE_KEY=«{RANDOM}» SECRET_KEY_BASE=«{RANDOM}» Cookie: session=«{RANDOM}»",
        f"ENV API_TOKEN «{RANDOM}»",
        f"https://example.com/a?sv=1&sig=«{RANDOM}%3D»",
        'api_key = "«a1b2c3d4»"',
        r"{\"client_secret\": \"«a1b2c3d4»\"}",
        r'{"password": "«correct horse 42!»", "db_pass" : "«(é\"»", "client_secret":"«a b»"}',
        '[{"name": "DB_PASSWORD", "value": "«Hunter22»"}, {"Key":"api-key","Value":"«a1b2»"}]',
    ],
}
CASES = [(name, marked) for name, examples in MATCHES.items() for marked in examples]

INNOCENT = r"""
2027-01-02T11:50:18.123456+01:00 INFO [worker-3] took 1234.5678 ms, pid 48213
Sat, 02 Jan 2027 11:50:18 +0530 ts=1798890618 ms=1798890618123 ns=1798890618123456789
backup-20270102115018.tar 2027-01-02 11:50:18,123 12:34:56:78 01/02/2027
id 550e8400-e29b-41d4-a716-446655440000 00000000-4111-1111-1111-111100000000
commit 4e1243bd22c66e76c2ba9eddc1f91394e57f9f83 sha256:9f86d081884c7d659a2feaa0c55ad015
sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg==
requests==2.31.0 opencv-python==4.8.0.74 v1.2.3.4 Version="4.0.0.0" 1.2.3.4.5 10.0.19041.1
Mozilla/5.0 Chrome/120.0.0.0 Safari/537.36 linux-5.15.0.91 alsa 1.2.5.1-2 OID 2.5.4.3
listening on 127.0.0.1:8080, 0.0.0.0:443, [::1]:5432, mask 255.255.255.0, mac 3c:22:fb:01:02:03
react@18.2.0 @types/node@20.1.0 actions/checkout@v4 logo@2x.png getty@tty1.service
git@github.com:acme/shop.git ssh://git@example.com/shop root@localhost image@sha256:9f86
y = a@b + x@self.weight + q@k.T + m@np.linalg.inv(n) + u@v.transpose(0, 1)
+@pytest.mark.parametrize("n", [1, 2])
-@app.route("/")
source = "import pytest\n@pytest.fixture\ndef shop(): ..."
diff = "import pytest\n+@pytest.fixture"
@@ -2345,17 +2345,21 @@ def parse(line):
+2027-01-02 11:50:18 started
+1798890618
+3.14159265358979
+20 30 40
total = base+2147483647 + 4111111111111112 + 0.4111111111111111 + 9007199254740991
std::vector<int> v; Face::add(); abc::def; x[::2]; x[1::2]; x[2000::2]; a::before; dead::beef
ISBN 978-0-306-40615-7, part 123-456-7890, serial 12-078-05-1120, 000-12-3456
DE00370400440532013000
def login(password: str, token: Optional[str] = None, private_key: Ed25519PrivateKey = KEY):
client = Client(api_key=api_key, token=self.token, password=args.password, secret=load(path))
    password=db_password
token = tokens[0]; api_key = os.environ["API_KEY"]; secret = get_secret_from_the_vault()
if password == "": token = "identifier"
API_KEY=$API_KEY TOKEN=${TOKEN} PASSWORD=$(cat file) SECRET=/run/secrets/db password=None
password: "{{ vault_password }}" token: ${{ secrets.TOKEN }} api_key: "<your-key>"
{"max_tokens": "4096", "next_page_token": "a1b2c3d4", "eos_token": "</s>", "password": "****"}
API_KEY = "OPENAI_API_KEY"; headers = {"Authorization": f"Bearer {token}"}
Bearer authentication is described below. The password: required. postgres://ann:${PW}@db
sk-learn-is-a-library-for-machine-learning hw_accelerated_video_decoder task-1234567890123456789012
icon@3x.avif bg@2x.PNG module@v1.2.3.zip uses: a/b@v4.x.dev x = a@b.mT + w@x.data
256 512 1024 | +2 345 678 901 | phone: 2027-01-02 11:50 | Contract 1.0.0.0 | hotel 123456789
the password is incorrect; check(password=password1, x=1); docker run -u app:group12 shop
PWD=/home/ann first_pass=result1 SORT_KEY=created_at_descending_2 ls --starting-token a1b2c3d4
{"password": "Enter your password", "jsonwebtoken": "^9.0.0", "token": "an identifier"}
<input type={hidden ? "password" : "text"}> {"name": "password", "value": "${PASSWORD}"}
{"name": "next_page_token", "value": "a1b2c3d4"} {"name": "password_hint", "value": "a pet"}
{"input_token": "NextToken", "api_key": "key", "Authorization": "Bearer " + key}
HEADER = "-----BEGIN RSA PRIVATE KEY-----"
https://example.com:8443/a@b/c?x=1 call_9fKq2LmXw4Rt8Bn5Vc1Hs6Jd toolu_01A09q90qw90lq917835lq9
""".strip()


@pytest.mark.parametrize(("name", "marked"), CASES)
def test_a_match_is_masked_and_its_surroundings_stay(name, marked):
    pieces = marked.replace("»", "«").split("«")
    expected = f"[{name.upper()}]".join(pieces[::2])

    assert ALL.text("".join(pieces)) == expected
    assert Redactor([Detector(name)]).text("".join(pieces)) == expected


@pytest.mark.parametrize("escape", ["\x1b", r"\u001b", r"\x1b"])
def test_colours_hide_nothing_and_stay_around_a_match(escape):
    on, off = f"{escape}[01;31m{escape}[K", f"{escape}(B{escape}[m"
    coloured = [marked.replace("«", on).replace("»", off) for _, marked in CASES]
    expected = [f"{on}[{name.upper()}]{off}".join(re.split("«.*?»", each)) for name, each in CASES]

    assert ALL.value(coloured) == expected
    assert ALL.text(f"{on}ghp_{off}{RANDOM} at{escape}[9G10.2.3.4") == (
        f"{on}[SECRET] at{escape}[9G[IP]"
    )
    assert ALL.worth_decoding([json.dumps(f"{on}10.2.3.4").encode()]) == [0]


def test_what_passes_for_a_colour_hides_no_command_from_an_approver():
    command = r"PASSWORD=\x1b[;mkswap1 /dev/sda"

    assert ALL.text(command) != command == mask_secrets(command)


@pytest.mark.parametrize(
    "listing",
    [
        "env:\n  - name: DB_PASSWORD\n    value: %s\n  - name: PORT\n    value: '5432'",
        "- name: API_TOKEN\r\n  value: '%s'\r\n- name: password\r\n  valueFrom: vault",
        "- name: DB_\x1b[31mPASSWORD\x1b[m\n  value: %s",
        '{\n  "name": "DB_PASSWORD",\n  "value": "%s"\n}',
    ],
)
def test_a_name_gives_away_the_value_on_the_next_line(listing):
    assert ALL.text(listing % "Hunter22") == listing % "[SECRET]"


@pytest.mark.parametrize("line", INNOCENT.splitlines())
def test_code_logs_and_ids_are_left_alone(line):
    assert ALL.text(line) == line
    assert ALL.text(json.dumps(line)) == json.dumps(line)


@pytest.mark.parametrize("gap", ["\n", "\n" * 300, '","', '", "'])
def test_crowded_lines_and_the_strings_of_one_long_line_are_masked_as_each_would_be_alone(gap):
    lines = [marked.replace("«", "").replace("»", "") for _, marked in CASES]
    lines += INNOCENT.splitlines()
    if "\n" not in gap:  # An escape has its line read whole, and checks look 200 bytes back.
        lines = [line + " " * 200 for line in lines if "\\" not in line]

    assert ALL.text(gap.join(lines)) == gap.join(map(ALL.text, lines))


@pytest.mark.parametrize("padding", ["", '"words", ' * 100])
@pytest.mark.parametrize("label", ["version", "\\u0076ersion"])
def test_what_precedes_a_match_counts_on_its_own_line_only(padding, label):
    text = f'{padding}"{label}", "4.8.0.74", "a@example.com", {label}\n4.8.0.74'

    assert ALL.text(text) == f'{padding}"{label}", "4.8.0.74", "[EMAIL]", {label}\n[IP]'


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\\n", "\n    "])
def test_a_private_key_becomes_one_placeholder(gap):
    first, last = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"
    key = gap.join([first, *KEY_LINES, last])

    assert ALL.text(key) == mask_secrets(key) == gap.join([first, "[SECRET]", last])


def test_so_does_one_whose_heading_a_search_has_coloured():
    heading = "-----BEGIN PRIVATE \x1b[31mKEY\x1b[m-----"

    assert ALL.text("\n".join([heading, *KEY_LINES])) == f"{heading}\n[SECRET]"


def test_a_private_key_is_found_in_a_numbered_listing_that_is_cut_short():
    lines = ["-----BEGIN EC PRIVATE KEY-----", *KEY_LINES[:2], "and then some text"]

    masked = ALL.text("\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1)))

    assert masked.splitlines()[1:] == ["2\t[SECRET]", "3\t[SECRET]", "4\tand then some text"]
