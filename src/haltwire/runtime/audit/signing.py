"""Ed25519 keys and signatures. A public key is written as 64 hex digits."""

import re
from pathlib import Path

from haltwire.kernel.errors import Refused, SetupError
from haltwire.runtime.files import write_whole


class SigningKey:
    """The private key in a PEM file, which is made if there is none."""

    def __init__(self, path: Path) -> None:
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives import serialization as forms
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        try:
            if not path.exists():
                form = forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
                write_whole(path, Ed25519PrivateKey.generate().private_bytes(*form), replace=False)
            key = forms.load_pem_private_key(path.read_text("utf-8-sig").encode(), None)
        except OSError as error:
            raise SetupError(f"The signing key {path} cannot be read: {error.strerror}.") from None
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise SetupError(
                f"{path} is not an Ed25519 private key in PEM form, without a password. Restore "
                "it from a backup, or move it away and a new key is made."
            )
        self._key = key
        self.public = key.public_key().public_bytes_raw().hex()

    def sign(self, message: bytes) -> str:
        return self._key.sign(message).hex()


def is_signed(message: bytes, signer: str, signature: str) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer))
        key.verify(bytes.fromhex(signature), message)
    except (InvalidSignature, ValueError, TypeError):
        return False
    return True


class TrustedKeys:
    """The keys that were named, and this machine's if it has one. None is made."""

    def __init__(self, given: list[str], own_file: Path) -> None:
        self._keys = {key.strip().lower() for text in given for key in text.split(",")}
        self._own_file = own_file
        if not all(re.fullmatch("[0-9a-f]{64}", key) for key in self._keys):
            raise Refused(
                "bad_request",
                "--trust takes a public key of 64 hex digits, as `haltwire audit key` prints it.",
            )

    def __contains__(self, signer: object) -> bool:
        # Not read sooner: a daemon makes the key for its first seal, which may be this one.
        if signer not in self._keys and self._own_file.exists():
            self._keys.add(SigningKey(self._own_file).public)
        return signer in self._keys
