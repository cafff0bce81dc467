"""Text on its way into and out of Slack. Every function here is pure.

| What | Goes out through |
|---|---|
| A model's markdown | `reply_parts`, each as `markdown_text`; or `defuse`, for a canvas |
| Anything else in `text` or mrkdwn | `escape` |
| A title, a label or a name | `one_line`, in a `plain_text` object if it is in a block |
| What a person is to approve | `preformatted` |
"""

from haltwire.slack.text.blocks import plain_text, preformatted, visible
from haltwire.slack.text.defusing import defuse
from haltwire.slack.text.escaping import decode, escape, one_line
from haltwire.slack.text.splitting import reply_parts

__all__ = [
    "decode",
    "defuse",
    "escape",
    "one_line",
    "plain_text",
    "preformatted",
    "reply_parts",
    "visible",
]
