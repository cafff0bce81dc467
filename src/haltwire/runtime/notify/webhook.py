"""A webhook as a channel, signed by the Standard Webhooks scheme."""

import hmac
import secrets
import time
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import urlsplit

from msgspec import json

from haltwire.kernel.approvals import Approval
from haltwire.kernel.errors import SetupError
from haltwire.kernel.money import to_dollars
from haltwire.kernel.notices import Notice, Topic
from haltwire.runtime.notify.channel import BudgetWarning, News, fingerprint
from haltwire.runtime.notify.posting import post
from haltwire.runtime.notify.settings import SECRET_PREFIX, signing_key
from haltwire.runtime.settings import Settings
from haltwire.runtime.tokens import kept_secret
from haltwire.runtime.views import moment

SECRET_FILE = "webhook.secret"


class Webhook:
    at_once = 8

    def __init__(self, url: str, topic: Topic, key: bytes) -> None:
        self.id = f"webhook:{fingerprint(url)}"
        self.name = f"the webhook at {urlsplit(url).hostname}"
        self.topics: Sequence[Topic] = (topic,)
        self._url = url
        self._key = key

    async def send(self, news: News) -> str:
        fields = _pending(news.approval) if news.approval else _warning(news.notice)
        body = json.encode({"event": news.notice.topic, **fields})
        id, now = f"msg_{fingerprint(news.notice.id)}", str(int(time.time()))
        signature = hmac.digest(self._key, f"{id}.{now}.".encode() + body, "sha256")
        headers = {
            "webhook-id": id,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{b64encode(signature).decode()}",
        }
        await post(self._url, body, headers)
        return ""


def webhook_key(settings: Settings) -> bytes:
    if key := settings.channels.webhook_key:
        return key
    path = settings.data_dir / SECRET_FILE
    fresh = SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()
    try:
        return signing_key(kept_secret(path, fresh))
    except ValueError as error:
        raise SetupError(f"The secret in {path} {error}.") from None


def _pending(approval: Approval) -> dict[str, object]:
    call = approval.call
    return {
        "id": approval.id,
        "run_id": approval.run_id,
        "step_index": call.step,
        "tool": call.tool,
        "side_effect": call.side_effect,
        **({} if bytes(call.arguments) == b"{}" else {"arguments": call.arguments}),
        "created_at": moment(approval.created_us),
        "expires_at": moment(approval.expires_us),
        "key": approval.key,
        "policy": call.policy,
        "rule": call.rule,
        "why": call.reason,
    }


def _warning(notice: Notice) -> dict[str, object]:
    warning = BudgetWarning.of(notice)
    kind, owner, span, start = warning.period
    return {
        kind: owner,
        "period": span,
        "period_start": start,
        "limit_dollars": to_dollars(warning.limit_nanos),
        "spent_dollars": to_dollars(warning.spent_nanos),
        "created_at": moment(notice.created_us),
    }
