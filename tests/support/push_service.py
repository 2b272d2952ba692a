"""A push service and the browser behind it, which has the keys of RFC 8291's example."""

import base64
import hmac
import json
import re

from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256

from tests.support.packages import FileServer

PRIVATE = "q1dXpw3UpT5VOmu_cf_v6ih07Aems3njxI-JWgLcM94"
PUBLIC = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4"
AUTH = "BTBZMqHH6r4Tts7J_aSIgg"


def from_base64(text):
    return base64.urlsafe_b64decode(text + "==")


def point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


def decrypt(body):
    def derive(salt, secret, info):
        return hmac.digest(hmac.digest(salt, secret, "sha256"), info + b"\1", "sha256")

    salt, size, sender, record = body[:16], body[16:20], body[21:86], body[86:]
    assert body[20] == 65 and len(record) < int.from_bytes(size)
    own = ec.derive_private_key(int.from_bytes(from_base64(PRIVATE)), ec.SECP256R1())
    shared = own.exchange(ec.ECDH(), point(sender))
    secret = derive(from_base64(AUTH), shared, b"WebPush: info\0" + from_base64(PUBLIC) + sender)
    key = derive(salt, secret, b"Content-Encoding: aes128gcm\0")[:16]
    nonce = derive(salt, secret, b"Content-Encoding: nonce\0")[:12]
    plain = AESGCM(key).decrypt(nonce, record, None).rstrip(b"\0")
    assert plain[-1] == 2
    return plain[:-1]


class PushService(FileServer):
    """Set `key` to the one that the browser subscribed with."""

    def __init__(self, clock, port=0):
        super().__init__(port)
        self.clock, self.key, self.refusal, self.messages = clock, None, None, []
        self.files["/push/one"] = self._push

    @property
    def subscription(self):
        keys = {"p256dh": PUBLIC, "auth": AUTH}
        return {"endpoint": f"{self.url}/push/one", "expirationTime": None, "keys": keys}

    def _check_sender(self, header):
        head, claims, signature, key = re.fullmatch(
            r"vapid t=([\w-]+)\.([\w-]+)\.([\w-]{86}), ?k=([\w-]+)", header
        ).groups()
        raw = from_base64(signature)
        der = utils.encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:]))
        point(from_base64(key)).verify(der, f"{head}.{claims}".encode(), ec.ECDSA(SHA256()))
        claims = json.loads(from_base64(claims))
        assert (key, json.loads(from_base64(head))["alg"]) == (self.key, "ES256")
        assert claims["aud"] == self.url and claims["sub"].startswith(("mailto:", "https:"))
        assert 0 < claims["exp"] - self.clock.time() <= 86400

    async def _push(self, request):
        body, headers = await request.read(), request.headers
        if self.refusal or len(body) > 4096:
            return web.Response(status=self.refusal or 413)
        self._check_sender(headers["Authorization"])
        assert headers["TTL"].isdigit() and headers["Content-Encoding"] == "aes128gcm"
        self.messages.append(json.loads(decrypt(body)) | {"headers": headers, "size": len(body)})
        return web.Response(status=201)
