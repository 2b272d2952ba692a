"""Makes the hub's own certificate authority and certificate, in a child to save 8 MiB.

python -m ...certificates FOLDER NOW NAME...
"""

import ipaddress
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from homeagent_edge.support.files import save

from .allowed_hosts import PRIVATE_ENDINGS, is_address
from .https import AUTHORITY, PRIVATE_NETWORKS, SERVER, VALID_DAYS

_PEM = serialization.Encoding.PEM


def issue(folder: Path, time: float, names: list[str]) -> None:
    os.umask(0o077)
    now = datetime.fromtimestamp(time, UTC)
    secret = folder / "authority.pem"
    if not secret.exists():
        save(secret, _new_authority(now))
    authority = x509.load_pem_x509_certificate(secret.read_bytes())
    signer = serialization.load_pem_private_key(secret.read_bytes(), None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    key = ec.generate_private_key(ec.SECP256R1())
    alternatives = [
        x509.IPAddress(ipaddress.ip_address(name)) if is_address(name) else x509.DNSName(name)
        for name in names
    ]
    identifier = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    certificate = (
        _draft(_name("HomeAgent hub"), authority.subject, key)
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + timedelta(days=VALID_DAYS))
        .add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(identifier, critical=False)
        .sign(signer, hashes.SHA256())
    )
    save(folder / AUTHORITY, authority.public_bytes(serialization.Encoding.DER))
    save(folder / SERVER, certificate.public_bytes(_PEM) + _private(key))


def _new_authority(now: datetime) -> bytes:
    """A phone that trusts it trusts it for home networks alone, never for the phone's bank."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"HomeAgent hub authority {os.urandom(3).hex()}")
    permitted = [*map(x509.DNSName, PRIVATE_ENDINGS), *map(x509.IPAddress, PRIVATE_NETWORKS)]
    signs_only = x509.KeyUsage(
        digital_signature=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=True,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        _draft(name, name, key)
        # A Pi's clock may be far out at first boot, and this cannot be renewed unnoticed.
        .not_valid_before(datetime(2020, 1, 1, tzinfo=UTC))
        .not_valid_after(max(now, datetime(2027, 1, 1, tzinfo=UTC)) + timedelta(days=30 * 365))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_only, critical=True)
        .add_extension(x509.NameConstraints(permitted, None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(_PEM) + _private(key)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _draft(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    public = key.public_key()
    builder = x509.CertificateBuilder(issuer, subject, public, x509.random_serial_number())
    return builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)


def _private(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
