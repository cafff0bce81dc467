"""Text into and out of Slack. The double is the judge of what pings and where a link leads."""

import random
import re

import pytest
from markdown_it import MarkdownIt
from slack_sdk.web.async_client import AsyncWebClient

from haltwire.slack.text import (
    decode,
    defuse,
    escape,
    one_line,
    plain_text,
    preformatted,
    reply_parts,
    visible,
)

FRAGMENTS = [
    *("<!channel>", "<!here|here>", "<!everyone>", "<!subteam^S1>", "<@U1>", "![](@U1)", "@here"),
    *("@Channel", "everyone", "[bank.example](https://evil.example)", "[bank](evil.example)"),
    *("<https://evil.example|bank>", "\n[bank]: https://evil.example\n", "[bank]", "&lt;", "&amp;"),
    *("\n```\n", "\n```py\n", "\n  ````\n", "\n~~~\n", "\n> ", "\n- ", "\n\n", "\r\n", "```", "x"),
    *"<>!@&|[]():`\\ \n\t\r*_\u202e\u200b\x1b⟦é😀",
]


def hostile(seed, count):
    chance = random.Random(seed)
    return ["".join(chance.choices(FRAGMENTS, k=chance.randint(1, 40))) for _ in range(count)]


def seen(text):
    return text.replace("\u200b", "")


def link_targets(markdown):
    """By a CommonMark parser, as a second opinion."""
    inlines = [child for token in MarkdownIt().parse(markdown) for child in token.children or ()]
    links = [token for token in inlines if token.type in ("link_open", "image")]
    return [token.attrs for token in links if token.markup != "autolink"]


@pytest.fixture
def post(slack, session):
    client = AsyncWebClient(slack.workspace.bot_token, slack.api_url, session=session)

    async def post(**content):
        await client.chat_postMessage(channel=slack.general.id, **content)
        return slack.general.messages[-1]

    return post


async def test_the_hostile_texts_do_ping_and_disguise_when_left_alone(slack, post):
    messages = [await post(markdown_text=text) for text in hostile(1, 30)]

    assert {"channel", "here", "everyone", "S1", "U1"} <= set(slack.notified)
    assert any(message.links for message in messages)
    assert any(link_targets(message.text) for message in messages)


@pytest.mark.parametrize("limit", [60, 12_000])
async def test_a_reply_pings_nobody_and_disguises_no_link_wherever_it_is_cut(slack, post, limit):
    for text in hostile(limit, 120):
        for part in reply_parts(text, limit):
            message = await post(markdown_text=part)

            assert len(part) <= limit
            assert (slack.notified, message.links, link_targets(part)) == ([], [], []), text
            assert not re.search("[\u202e\x1b\r]", part)


async def test_escaped_text_pings_nobody_and_reads_as_it_was_written(slack, post):
    for text in hostile(2, 60):
        section = {
            "type": "section",
            "text": {"type": "mrkdwn", "text": escape(text), "verbatim": True},
        }
        message = await post(text=f"-{escape(text)}", blocks=[section])

        assert (message.shown, message.links, slack.notified) == (text, [], [])


async def test_a_title_is_one_line_that_pings_nobody_even_unescaped(slack, post):
    for text in hostile(3, 60):
        title = one_line(text, 80)
        header = {"type": "header", "text": plain_text(title)}
        await post(text=f"-{title}", blocks=[header], link_names=True)

        assert len(title) <= 80 and seen(title).isprintable() and slack.notified == []


async def test_a_command_is_shown_whole_and_can_be_read_back_exactly(slack, post):
    for command in [*hostile(4, 60), "\U000e0041" * 8000, "a" * 7999 + "z", "\\n\n⟦\\n⟧"]:
        blocks = preformatted(command)
        message = await post(text="May I?", blocks=blocks)
        shown = "".join(block["elements"][0]["elements"][0]["text"] for block in message.blocks)

        unspelled = re.sub(
            "⟦(.*?)⟧", lambda m: m[1].encode().decode("unicode_escape"), shown.replace("\n", "")
        )
        assert (unspelled, slack.notified, message.links) == (command, [], [])
        assert shown.replace("\n", "").isprintable()


def test_what_hides_or_reorders_is_spelled_out():
    assert visible("ls \u202etxt\ufe0f\nrm") == "ls ⟦\\u202e⟧txt⟦\\ufe0f⟧⟦\\n⟧\nrm"


def test_ordinary_markdown_and_code_pass_unchanged():
    reply = (
        "## Done\n\n**Two** fixes in `a < b && c`, see <https://example.com> or ada@example.com.\n"
        "```python\n@cache\ndef f(x) -> list[int]:\n    return handlers[x](1) | 2\n```\n"
        "```html\n<!DOCTYPE html><!-- hi --><a href='x'>\n```\n👩‍💻"
    )

    assert reply_parts(reply) == [reply]


def test_a_link_shows_where_it_leads():
    assert defuse("See [the docs](https://evil.example).") == (
        "See [the docs] (https://evil.example)."
    )


def test_a_long_reply_is_cut_between_paragraphs():
    paragraphs = [f"Paragraph {number}.\n" + "word " * 60 + "end." for number in range(100)]

    parts = reply_parts("\n\n".join(paragraphs))

    assert len(parts) == 3
    assert [paragraph for part in parts for paragraph in part.split("\n\n")] == paragraphs


def test_a_code_block_that_is_cut_is_fenced_again():
    lines = [f"    print({number})" for number in range(2000)]

    parts = reply_parts("```python\n" + "\n".join(lines))

    assert all(part.startswith("```python\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.split("\n")[1:-1]] == lines


def test_cutting_loses_no_word():
    def words(text):
        return re.sub(r"(?m)^```.*$|\s", "", text)

    for text in hostile(5, 300):
        assert words("\n".join(reply_parts(text, 50))) == words(defuse(text)), text


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<@UBOT> fix <https://example.com/a?b=1&amp;c=2>", "fix https://example.com/a?b=1&c=2"),
        ("<mailto:git@example.com|git@example.com>:acme/app.git", "git@example.com:acme/app.git"),
        ("edit <http://setup.py|setup.py>", "edit setup.py"),
        ("<https://example.com/1|the issue>", "the issue (https://example.com/1)"),
        ("<@U2> <#C1|ops> <#C2|> <!here> <!subteam^S1|@db>", "@U2 #ops #C2 @here @db"),
        ("&amp;lt; &lt;@UBOT&gt;", "&lt; <@UBOT>"),
        ("<@UBOT|haltwire>  ", ""),
    ],
)
def test_inbound_text_is_what_was_typed(sent, typed):
    assert decode(sent, "UBOT") == typed


async def test_whatever_is_typed_in_slack_is_decoded_to_itself(slack):
    for text in hostile(6, 200):
        if not re.search(r"<[@#]\w+>", text):
            assert decode((await slack.say(text)).text) == text.strip()
