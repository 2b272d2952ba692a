"""Ed25519 signatures. One travels in the zip file's comment, and covers every other byte.

The comment names the key by its fingerprint. The key itself comes only from the owner.
"""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import InvalidError, PackageError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KEY_PREFIX = "ed25519:"
_TAG = b"hmap-signature-1 "
_COMMENT = re.compile(_TAG + rb"([0-9a-f]{16}) ([A-Za-z0-9+/]{86}==)")
_COMMENT_BYTES = len(_TAG) + 16 + 1 + 88
_NO_COMMENT = b"\0\0"
_END_RECORD, _END_RECORD_BYTES = b"PK\x05\x06", 22


@dataclass(frozen=True)
class Signature:
    fingerprint: str
    value: bytes
    message: bytes

    def signer(self, trusted: Sequence[str]) -> str | None:
        """The trusted key that made it, or None if it names another key."""
        # Several MiB, which a hub that meets no signature is spared.
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        for key in trusted:
            if fingerprint(key) == self.fingerprint:
                try:
                    public = Ed25519PublicKey.from_public_bytes(key_bytes(key))
                    public.verify(self.value, self.message)
                except InvalidSignature:
                    raise PackageError("it was changed after it was signed") from None
                return KEY_PREFIX + key_bytes(key).hex()
        return None


def public_key(private: "Ed25519PrivateKey") -> str:
    return KEY_PREFIX + private.public_key().public_bytes_raw().hex()


def fingerprint(key: str) -> str:
    return hashlib.sha256(key_bytes(key)).hexdigest()[:16]


def signed(package: bytes, private: "Ed25519PrivateKey") -> bytes:
    """The package with this signature in place of any earlier one."""
    if _COMMENT.fullmatch(package[-_COMMENT_BYTES:]):
        package = package[: -_COMMENT_BYTES - 2] + _NO_COMMENT
    if not package[-_END_RECORD_BYTES:].startswith(_END_RECORD):
        raise PackageError("its zip comment is in use, and the signature goes there")
    body = package[:-2]
    value = base64.b64encode(private.sign(_TAG + hashlib.sha256(body).digest()))
    comment = _TAG + fingerprint(public_key(private)).encode() + b" " + value
    return body + len(comment).to_bytes(2, "little") + comment


def signature_of(path: Path) -> Signature | None:
    left = path.stat().st_size - _COMMENT_BYTES - 2
    with path.open("rb") as file:
        file.seek(max(left, 0))
        length, found = file.read(2), _COMMENT.fullmatch(file.read())
        if not found or int.from_bytes(length, "little") != _COMMENT_BYTES:
            return None
        file.seek(0)
        digest = hashlib.sha256()
        while left and (chunk := file.read(min(left, 65536))):
            digest.update(chunk)
            left -= len(chunk)
    return Signature(found[1].decode(), base64.b64decode(found[2]), _TAG + digest.digest())


def key_bytes(key: str) -> bytes:
    if not (found := re.fullmatch(KEY_PREFIX + "([0-9a-fA-F]{64})", key.strip())):
        raise InvalidError(f"a public key is {KEY_PREFIX} and 64 hex digits, as hmapdev prints it")
    return bytes.fromhex(found[1])
