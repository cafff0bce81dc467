"""Making and hashing tokens. Each is 256 random bits, so a plain hash keeps it safe."""

import secrets
from hashlib import sha256
from pathlib import Path

from haltwire.kernel.errors import SetupError
from haltwire.runtime.files import write_whole
from haltwire.runtime.settings import Settings
from haltwire.wire.secrets import OPERATOR_PREFIX

TOKEN_PREFIX = "hw_"
OPENBOX_PREFIX = "obx_live_"
OUR_PREFIXES = (TOKEN_PREFIX, OPENBOX_PREFIX)
OPERATOR_TOKEN_FILE = "operator.token"


def new_token(prefix: str) -> str:
    # OpenBox's clients refuse a key with a hyphen in it.
    return prefix + (secrets.token_hex if prefix == OPENBOX_PREFIX else secrets.token_urlsafe)(32)


def digest_of(token: str) -> str:
    return sha256(token.encode(errors="surrogateescape")).hexdigest()


def operator_token(settings: Settings) -> str:
    if settings.operator_token:
        return settings.operator_token
    return kept_secret(settings.data_dir / OPERATOR_TOKEN_FILE, new_token(OPERATOR_PREFIX))


def kept_secret(path: Path, fresh: str) -> str:
    """What the file holds, which is `fresh` if there was none."""
    if not path.exists():
        write_whole(path, f"{fresh}\n".encode(), replace=False)
    try:
        token = path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise SetupError(f"{path} cannot be read: {error}.") from None
    if not token:
        raise SetupError(f"{path} is empty. Delete it, and a new one is made at the next start.")
    return token
