"""Web Push's encryption (RFC 8291) and sender's token (RFC 8292). Keys are URL-safe base64."""

import base64
import os
from collections.abc import Mapping

import msgspec
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

_CURVE = ec.SECP256R1()
_RECORD_SIZE = 4096
_LAST_RECORD = b"\x02"


def new_private_key() -> str:
    return _encode(ec.generate_private_key(_CURVE).private_numbers().private_value.to_bytes(32))


def public_key(private_key: str) -> str:
    return _encode(_point(_load(private_key)))


def authorization(private_key: str, claims: Mapping[str, object]) -> str:
    parts = {"typ": "JWT", "alg": "ES256"}, claims
    signed = ".".join(_encode(msgspec.json.encode(part)) for part in parts)
    r, s = decode_dss_signature(_load(private_key).sign(signed.encode(), ec.ECDSA(SHA256())))
    signature = _encode(r.to_bytes(32) + s.to_bytes(32))
    return f"vapid t={signed}.{signature}, k={public_key(private_key)}"


def encrypt(plain: bytes, p256dh: str, auth: str) -> bytes:
    """Raises `ValueError` if these are not a browser's keys."""
    theirs, secret = _decode(p256dh), _decode(auth)
    if len(secret) != 16:
        raise ValueError("the secret must be 16 bytes")
    ours, salt = _load(new_private_key()), os.urandom(16)
    shared = ours.exchange(ec.ECDH(), ec.EllipticCurvePublicKey.from_encoded_point(_CURVE, theirs))
    material = HKDF(SHA256(), 32, secret, b"WebPush: info\0" + theirs + _point(ours)).derive(shared)
    key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(material)
    nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(material)
    header = salt + _RECORD_SIZE.to_bytes(4) + bytes([len(_point(ours))]) + _point(ours)
    return header + AESGCM(key).encrypt(nonce, plain + _LAST_RECORD, None)


def _load(private_key: str) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int.from_bytes(_decode(private_key)), _CURVE)


def _point(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decode(text: str) -> bytes:
    return base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), "-_", True)
