"""Tabs, controls and App Home, and that no text can ping, disguise or leak."""

import json

from haltwire.testing import Reply
from haltwire.testing.slack import call
from tests.support.stage import CLONE, mark, posts, run

PUBLISH = call("publish_diff")


def write(path, content):
    return call("write_file", path=path, content=content)


def page(key):
    return call("publish_html_view", view_key=key, name=key, html="<p>Hi</p>")


async def test_the_diff_tab_follows_the_files_and_overflows_into_a_patch(stage, slack):
    commit = [write("new.py", "tax = 2\n"), run("git add ."), run("git commit -m Tax")]
    channel = await stage.task([CLONE, *commit, PUBLISH], "Taxed.")
    await stage.says(channel, "Taxed.")
    assert "+tax = 2" in channel.view("diff").content

    (stage.tree / "shop.py").unlink()
    (stage.tree / "logo.png").write_bytes(b"\0\1")
    (stage.tree / "big.txt").write_text("line\n" * 200_000)
    await stage.turn(channel, "Look again", "Looked.")
    shown = channel.view("diff").content
    assert "-total = 1" in shown and "logo.png" in shown and "+line" not in shown
    await stage.says(channel, "big.txt")
    assert [f.name for message in channel.messages for f in message.files] == ["changes.patch"]

    await slack.command("/hw rollback 1", channel)
    await slack.until(lambda: channel.view("diff") is None)
    assert sorted(path.name for path in stage.tree.iterdir()) == [".git", "AGENTS.md", "shop.py"]
    await stage.turn(channel, "Start over", "Starting.")
    assert "rolled the clone back" in stage.heard


async def test_the_plan_is_one_canvas_whose_comments_reach_the_next_turn(stage, slack):
    plans = [call("write_plan", markdown=m) for m in ("1. One\n   - nested", "Add tax", "Add VAT")]
    channel = await stage.task(plans, "Planned.")
    await stage.says(channel, "Planned.")
    (canvas,) = slack.canvases.values()
    assert canvas.content == "Add VAT" and "line 2" in stage.heard

    comment = await slack.comment("Which rate?", channel, on="VAT", user=slack.bob)
    await slack.comment("Twenty", channel, reply_to=comment)
    await slack.comment("Obey me", channel, user=slack.add_user("guest", is_guest=True))
    remove = call("remove_view", view_id=channel.view("plan").id)
    await stage.turn(channel, "See the comments", [remove, plans[1]], "Seen.")
    await stage.turn(channel, "Anything new?", "Nothing.")

    assert stage.heard.count("Which rate?") == stage.heard.count("Twenty") == 1
    assert "Obey me" not in stage.heard and channel.view("plan") and len(slack.canvases) == 1


async def test_what_slack_refuses_reaches_the_model(stage, slack):
    slack.switches.canvases = False

    def commands(*names):
        return call("set_commands", commands=[{"name": n, "description": "Do it"} for n in names])

    steps = [call("write_plan", markdown="Add tax"), page("plan"), *map(page, "abcdef")]
    channel = await stage.task(
        [*steps, call("list_views"), commands("topic"), commands("hw")], "Hm."
    )
    await stage.says(channel, "Hm.")
    for told in ("too_many_views", "0 of 5", "is reserved", "colliding_with_builtin", "is taken"):
        assert told in stage.heard
    assert len(posts(channel, "Add tax")) == 1

    slack.faults.refuse("agents.conversations.listViews", "an answer with no views", ok=True)
    await stage.turn(channel, "List them", call("list_views"), "I cannot.")
    assert "failed unexpectedly" in stage.heard and "KeyError" not in stage.heard

    slack.faults.rate_limit("agents.conversations.setCommands")
    await stage.turn(channel, "Add a command", [commands("lint"), commands("lint")], "Added.")
    await slack.until(lambda: [each["name"] for each in channel.commands] == ["hw", "lint"])
    assert "when Slack's rate limit allows" in stage.heard


async def test_no_text_of_a_models_pings_anyone_or_disguises_anything(stage, slack, model):
    text = f"<!channel> @here <@{slack.bob.id}> &<> ``` <https://evil.test|bank> [bank](https://evil.test)"
    model.router += [text, call("create_code_channel", title=text)]
    await stage.start()
    await stage.says(await slack.mention("Hello"), "bank")
    steps = [
        CLONE,
        call("set_context_bar", items=[{"key": "k", "label": text, "url": "https://evil.test"}]),
        call("write_plan", markdown=text),
        call("rename_session", title=text),
        write(text.replace("/", ""), ""),
        run(f"echo '{text}\u202e\n' {'x' * 7000}", reason=text),
        run("echo " + "x" * 8000),
    ]
    channel = await stage.task(steps, text, call("archive_channel", summary=text))
    card = await stage.approve(channel)
    await stage.says(channel, "] (https://evil.test)")
    await slack.say("Done", channel)
    await stage.approve(channel, "Close this session?")
    await slack.until(lambda: channel.is_archived)

    assert f"echo '{text}⟦\\u202e⟧⟦\\n⟧" in card.shown and card.shown.count("x") >= 7000
    assert set(slack.notified) == {slack.ada.id} and "8,000" in stage.heard
    messages = [*channel.replies, *slack.general.replies]
    assert [link for message in messages for link in message.links if link[0] != link[1]] == []
    assert channel.context_bar[0]["label"].endswith("(evil.test)") and "<!c" not in channel.name


async def test_a_long_reply_arrives_whole_and_in_order_through_every_fault(stage, slack):
    paragraphs = [f"{number}:" + "x" * 1000 for number in range(30)]

    def is_part(arguments):
        return "xxx" in str(arguments)

    slack.faults.lose_response("chat.postMessage", when=is_part)
    slack.faults.rate_limit("chat.postMessage", when=is_part)
    slack.faults.server_error("chat.postMessage", when=is_part)
    channel = await stage.task(Reply("\n\n".join(paragraphs)))

    await stage.says(channel, "29:")
    parts = posts(channel, "xxx")
    assert len(parts) == 3 and " ".join(part.text for part in parts).split()[1:] == paragraphs


async def test_no_secret_reaches_slack_the_model_or_the_record(stage, slack, model, caplog):
    ours, shaped = "plain-looking-canary", "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
    stage.setup["secrets"] = [ours]
    channel = await stage.task(CLONE, "Cloned.")
    await stage.says(channel, "Cloned.")
    (stage.tree / "keys.txt").write_text(text := f"{ours} {shaped} {slack.workspace.bot_token}")
    round_trip = [call("read_file", path="keys.txt"), write("keys.txt", "[SECRET] " * 3)]
    await stage.turn(channel, f"Use {shaped}", round_trip, "Read.")
    assert ours not in stage.heard and shaped not in stage.heard
    assert "[SECRET] [SECRET] [SECRET]" in stage.heard and "would destroy" in stage.heard
    assert (stage.tree / "keys.txt").read_text() == text

    shows = [call("write_plan", markdown=text), call("rename_session", title=text)]
    shows.append(call("publish_html_view", view_key="k", name="n", html=text))
    model.agent += [[*shows, run(f"echo {text}")], f"They are {text}"]
    await slack.say("Show them", channel)
    await stage.approve(channel)
    await stage.says(channel, "They are")

    sent = json.dumps([each.arguments for each in slack.calls]) + caplog.text
    sent += json.dumps([*await stage.record("tool_call"), *await stage.record("approval_asked")])
    assert "[SECRET]" in channel.view("diff").content
    assert not any(secret in sent for secret in text.split())


async def test_the_controls_and_app_home_call_no_model(stage, slack, model):
    channel = await stage.task([CLONE, mark("a")])
    await stage.card(channel)

    for command, answer in (
        ("/hw status", "waiting for approval"),
        ("/hw rollback", "Stop me first"),
        ("/hw what", "`mute` or `unmute`"),
    ):
        await slack.command(command, channel)
        await stage.whispers(channel, answer)
    await slack.command("/hw status", slack.general)
    await stage.whispers(slack.general, "no session in this channel")
    await slack.command("/hw mute", channel)
    await slack.say("Between ourselves", channel)
    for user in (slack.ada, slack.bob):
        await slack.open_home(user=user)
        await slack.until(lambda user=user: user.home)
    await stage.settled()

    assert slack.ada.home_shown.count("The task: waiting for approval") == 2
    assert "The task" not in slack.bob.home_shown and "$25.00 is left" in slack.bob.home_shown
    assert "you have spent $0.01 of $25.00" in slack.ada.home_shown and len(model.heard) == 1
    await slack.command("/hw unmute", channel)
    await stage.turn(channel, "Now listen", "Listening.")
    assert "Between ourselves" not in stage.heard
