"""Files encrypted with a passphrase in the age format (age-encryption.org/v1).

`age --decrypt` opens them too, so a backup does not depend on this program.
"""

import base64
import hmac
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from homeagent_edge.sdk import InvalidError

MAGIC = b"age-encryption.org/v1"
WORK = 16
"""scrypt takes 2**WORK KiB of memory, which the smallest Pi must have to spare."""
MAX_WORK = 20

_CHUNK, _TAG = 64 * 1024, 16
_HEADER = re.compile(
    rb"(%b\n-> scrypt ([A-Za-z0-9+/]{22}) ([1-9]\d?)\n([A-Za-z0-9+/]{43})\n---)"
    rb" ([A-Za-z0-9+/]{43})\n" % re.escape(MAGIC)
)
_DAMAGED = "the backup is damaged or cut short"


def seal(source: IO[bytes], target: IO[bytes], passphrase: str) -> None:
    key, salt, nonce = os.urandom(16), os.urandom(16), os.urandom(16)
    wrapped = _wrapper(passphrase, salt, WORK).encrypt(bytes(12), key, None)
    header = b"%b\n-> scrypt %b %d\n%b\n---" % (MAGIC, _text(salt), WORK, _text(wrapped))
    target.write(b"%b %b\n%b" % (header, _text(_mac(key, header)), nonce))
    cipher = ChaCha20Poly1305(_derive(key, nonce, b"payload"))
    for counter, chunk in _chunks(source, _CHUNK):
        target.write(cipher.encrypt(counter, chunk, None))


def unseal(source: IO[bytes], target: IO[bytes], passphrase: str) -> None:
    if not (found := _HEADER.fullmatch(b"".join(source.readline(100) for _ in range(4)))):
        raise InvalidError(f"{_DAMAGED}, or was not encrypted with a passphrase")
    header, salt, work, wrapped, mac = found.groups()
    if int(work) > MAX_WORK:
        raise InvalidError("opening this file would take more memory than a hub has")
    if not passphrase:
        raise InvalidError("this backup is encrypted: give its passphrase")
    try:
        key = _wrapper(passphrase, _bytes(salt), int(work)).decrypt(
            bytes(12), _bytes(wrapped), None
        )
    except InvalidTag:
        raise InvalidError("that is not this backup's passphrase") from None
    if not hmac.compare_digest(_mac(key, header), _bytes(mac)):
        raise InvalidError(_DAMAGED)
    cipher = ChaCha20Poly1305(_derive(key, source.read(16), b"payload"))
    try:
        for counter, chunk in _chunks(source, _CHUNK + _TAG):
            target.write(cipher.decrypt(counter, chunk, None))
    except InvalidTag:
        raise InvalidError(_DAMAGED) from None


def _chunks(source: IO[bytes], size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each with its nonce, which holds its place and whether it is the last."""
    chunk = source.read(size)
    for place in itertools.count():
        following = source.read(size)
        yield place.to_bytes(11) + bytes([not following]), chunk
        if not (chunk := following):
            return


def _wrapper(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    # Keyboards differ in how they spell an accented letter.
    secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return ChaCha20Poly1305(Scrypt(MAGIC + b"/scrypt" + salt, 32, 2**work, 8, 1).derive(secret))


def _derive(key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, purpose).derive(key)


def _mac(key: bytes, header: bytes) -> bytes:
    return hmac.digest(_derive(key, b"", b"header"), header, "sha256")


def _text(raw: bytes) -> bytes:
    return base64.b64encode(raw).rstrip(b"=")


def _bytes(text: bytes) -> bytes:
    return base64.b64decode(text + b"==")
