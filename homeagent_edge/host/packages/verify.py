"""Checks a package's checksum, and that an author whom the owner trusts has signed it."""

import hashlib
from pathlib import Path

from homeagent_edge.contracts.packages import Order, Provenance
from homeagent_edge.sdk import DeniedError, InvalidError
from homeagent_edge.support.errors import PackageError
from homeagent_edge.support.signatures import signature_of


def checksum(file: Path, order: Order) -> str:
    with file.open("rb") as content:
        actual = hashlib.file_digest(content, "sha256").hexdigest()
    if order.sha256 and order.sha256.lower() != actual:
        raise InvalidError(f"checksum mismatch: the SHA-256 is {actual}, not {order.sha256}")
    return actual


def signer(file: Path, order: Order, before: Provenance | None) -> str | None:
    """The trusted key that signed it. An owner who pins its SHA-256 vouches for it instead."""
    signature = signature_of(file)
    try:
        if signature and (key := signature.signer(order.trusted_keys)):
            return key
    except PackageError as error:
        raise DeniedError(f"bad signature: {error}") from None
    problem = (
        f"its signature is by a key that you do not trust (fingerprint {signature.fingerprint})"
        if signature
        else "it has no signature"
    )
    advice = "Trust its author's key with `homeagent plugin trust KEY`"
    if order.require_signature:
        raise DeniedError(f"this hub takes only signed packages, and {problem}. {advice}")
    if order.by_owner and order.sha256:
        return None
    if signature:
        raise DeniedError(f"{problem}. {advice}, or give the package's SHA-256 as an owner")
    if before and before.signed_by:
        raise DeniedError(
            f"the installed version is signed, but {problem}. Give its SHA-256 as an owner"
        )
    return None
