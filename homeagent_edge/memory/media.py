"""Attachments, stored once by digest and kept for as long as anything names them."""

import hashlib
from collections.abc import Sequence

import msgspec
from apsw import Connection

from homeagent_edge.sdk import Attachment, InvalidError, NotFoundError, TooLargeError

from . import checks
from .access import Visibility

MAX_BYTES = 8 * 1024 * 1024
MAX_ATTACHMENTS = 16
SWEEP = "DELETE FROM memory_media WHERE digest NOT IN (SELECT digest FROM memory_attached)"


def keep(db: Connection, attachments: Sequence[Attachment], visibility: Visibility) -> str:
    """Store them, and return the value for a `media` column."""
    if len(attachments) > MAX_ATTACHMENTS:
        raise TooLargeError(f"there may be at most {MAX_ATTACHMENTS} attachments")
    kept: dict[str, Attachment] = {}
    for given in attachments:
        if given.data:
            found = _store(db, given)
        else:
            found = kept.get(given.digest) or describe(db, given.digest, visibility)
        kept[found.digest] = found
    return msgspec.json.encode(list(kept.values())).decode() if kept else ""


def checked(given: Attachment) -> str:
    """Returns the digest of its data."""
    checks.text(given.name + given.mime, "an attachment's name and type", 400, blank=True)
    if len(given.data) > MAX_BYTES:
        raise TooLargeError(f"an attachment may be at most {MAX_BYTES // 1024**2} MiB")
    digest = hashlib.sha256(given.data).hexdigest()
    if given.digest not in ("", digest):
        raise InvalidError(f"the data of {given.name or 'an attachment'} does not fit its digest")
    return digest


def _store(db: Connection, given: Attachment) -> Attachment:
    digest = checked(given)
    db.execute("INSERT OR IGNORE INTO memory_media VALUES (?, ?)", (digest, given.data))
    return Attachment(digest, given.mime, given.name)


def describe(db: Connection, digest: str, visibility: Visibility) -> Attachment:
    row = db.execute(
        "SELECT digest, ifnull(mime, ''), ifnull(name, '') FROM memory_attached"
        " WHERE digest = ? AND owner IN (?, ?) LIMIT 1",
        (digest, *visibility),
    ).get
    if not row:
        raise NotFoundError(f"there is no attachment with the digest {digest[:64]!r}")
    return Attachment(*row)


def load(db: Connection, digest: str, visibility: Visibility) -> Attachment:
    found = describe(db, digest, visibility)
    data = db.execute("SELECT data FROM memory_media WHERE digest = ?", (digest,)).get
    return msgspec.structs.replace(found, data=data or b"")


def listed(column: str) -> tuple[Attachment, ...]:
    return msgspec.json.decode(column, type=tuple[Attachment, ...]) if column else ()


def digests(column: str) -> tuple[str, ...]:
    return tuple(attachment.digest for attachment in listed(column))
