"""What happens in the double of Slack, told in the terminal as it happens."""

import re

from rich.text import Text

from haltwire.cli.terminal import console, plain
from haltwire.testing.slack import Channel, Happening, Message, Slack

WIDTH = 88
_DIFF_STYLES = {"+": "green", "-": "red"}


class Narrator:
    def __init__(self, slack: Slack) -> None:
        self._slack = slack
        self._channel: Channel | None = None

    @staticmethod
    def say(text: str | Text, indent: int = 0) -> None:
        console().print(Text.assemble(" " * indent, text), width=WIDTH)

    def __call__(self, happening: Happening) -> None:
        if lines := self._told(happening):
            if (channel := happening.channel) and channel is not self._channel:
                self._channel = channel
                self.say(Text(f"\n#{channel.name}", "bold"))
            for line in lines:
                self.say(line, 2)

    def _told(self, happening: Happening) -> list[Text]:
        subject, name = happening.subject, happening.user.name
        match happening.kind:
            case "posted" if subject.text not in ("Progress", "Looking at this…"):
                return self._message(name, subject)
            case "edited" if not subject.blocks:
                return self._message(name, subject)
            case "edited" if subject.text == "Approval closed":
                return [_aside(self._named(_flat(subject).splitlines()[-1]))]
            case "clicked":
                return [Text(f"{name} clicks {subject}", "cyan")]
            case "view" if subject.type == "diff":
                changes = [ln for ln in subject.content.splitlines() if ln[:1] in _DIFF_STYLES]
                return [_aside("Diff tab"), *(Text(f"  {c}", _DIFF_STYLES[c[0]]) for c in changes)]
            case "view" if subject.type == "canvas":
                plan = self._slack.canvases[subject.arguments["canvas_id"]].content
                return [_aside("Plan tab"), *(Text(f"  {line}") for line in plan.splitlines())]
            case "archived" if happening.channel:
                chips = ", ".join(chip["label"] for chip in happening.channel.context_bar)
                return [_aside(f"Archived. Its context bar: {chips}")]
        return []

    def _message(self, name: str, message: Message) -> list[Text]:
        first, *rest = self._named(_flat(message)).splitlines()
        lines = [Text.assemble((f"{name}: ", "bold"), plain(first))]
        lines += [Text(f"  | {plain(line)}", "yellow") for line in rest]
        if buttons := "  ".join(f"[{label}]" for label in message.buttons):
            lines.append(Text(f"  | {buttons}", "yellow"))
        return lines

    def _named(self, text: str) -> str:
        """Slack shows a name where the text has an id."""

        def name(found: re.Match[str]) -> str:
            thing = self._slack.users.get(found[2]) or self._slack.channels.get(found[2])
            return found[1] + thing.name if thing else found[0]

        return re.sub(r"<?([@#])([A-Z0-9]+)>?", name, text)


def _flat(message: Message) -> str:
    """One line for each block, and for each line within one."""
    if not message.blocks or message.blocks[0]["type"] != "rich_text":
        return " ".join(message.shown.split())
    sections = [part for block in message.blocks for part in block["elements"]]
    return "\n".join(
        "".join(each.get("text") or f"@{each.get('user_id')}" for each in section["elements"])
        for section in sections
        if "elements" in section
    ).replace("\n\n", "\n")


def _aside(text: str) -> Text:
    return Text(text, "dim")
