"""The frameworks that the Slack agent's stories are told on."""

from haltwire.cli.slack.rehearsal import MODELS
from haltwire.slack.backends.protocol import Job, ToolSpec

BACKENDS = {name: model for name, (_, model) in MODELS.items()}
"""Each with a scripted model whose format it speaks."""

LOOK = ToolSpec("look", "Look.", {"type": "object", "properties": {"at": {"type": "string"}}})


async def next_reply(backend, model, url, transcript):
    replies = []

    async def pause(reply):
        replies.append(reply)

    await backend.carry_on(Job(model, url, "the-token", "Be brief.", [LOOK], transcript, pause))
    (reply,) = replies
    return reply
