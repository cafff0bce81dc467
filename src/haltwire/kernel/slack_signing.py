"""Whether a request is Slack's: signed with the app's secret, and lately."""

import hmac
from collections.abc import Mapping

MAX_SKEW_S = 300


def is_signed(secret: str, headers: Mapping[str, str], body: bytes, now_s: float) -> bool:
    stamp = headers.get("X-Slack-Request-Timestamp", "")
    signature = headers.get("X-Slack-Signature", "")
    if not (secret and stamp.isdecimal() and len(stamp) < 20 and signature.isascii()):
        return False
    digest = hmac.digest(secret.encode(), f"v0:{stamp}:".encode() + body, "sha256")
    is_fresh = abs(now_s - int(stamp)) <= MAX_SKEW_S
    return is_fresh and hmac.compare_digest(signature, f"v0={digest.hex()}")
