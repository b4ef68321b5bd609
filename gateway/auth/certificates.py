"""The certificate for other machines: the user's, or else one that the room makes for itself."""

import hashlib
import ipaddress
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from csp.protocol.errors import CspError
from csp.storage import files

# Apple's systems trust none that lasts over 825 days. All who have joined pin it, and go on
# trusting it after that, so it is never replaced.
_LIFETIME = timedelta(days=820)
_CLOCK_SKEW = timedelta(days=1)


class TlsIdentity(NamedTuple):
    context: ssl.SSLContext
    pin: str | None  # None if an authority vouches for it: then it can be renewed


def load(certificate: Path, key: Path | None = None) -> TlsIdentity:
    """Without `key`, the certificate's file holds that too."""

    def no_passphrase() -> str:
        raise ValueError("the key has a passphrase, and nobody is there to type it")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        leaf = x509.load_pem_x509_certificates(certificate.read_bytes())[0]
        context.load_cert_chain(certificate, key, no_passphrase)
    except (OSError, ValueError) as error:
        both = f"{certificate} and {key}" if key else certificate
        raise CspError(f"{both} must contain a certificate and its key, as PEM: {error}") from None
    digest = hashlib.sha256(leaf.public_bytes(Encoding.DER)).hexdigest()
    return TlsIdentity(context, digest if leaf.issuer == leaf.subject else None)


def own(file: Path, host: str) -> TlsIdentity:
    if not file.exists():
        files.write_private(file, _self_signed(host))
    return load(file)


def _self_signed(host: str) -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    now = datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "CSP room")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + _LIFETIME)
        .add_extension(x509.SubjectAlternativeName([_as_name(host)]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return (certificate.public_bytes(Encoding.PEM) + secret).decode()


def _as_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
