"""Check a browser's signature. Import this only when needed, since its library takes 7 MiB."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

_HALF_SIGNATURE_BYTES = 32


def read_public_key(text: str) -> ec.EllipticCurvePublicKey:
    """Read a point on the curve P-256, in hex. Raises ValueError."""
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), bytes.fromhex(text))


def is_signed(challenge: str, signature: str, public_key: str) -> bool:
    """Check a signature as Web Crypto writes it: two numbers of a fixed length, here in hex."""
    try:
        both = bytes.fromhex(signature)
        r = int.from_bytes(both[:_HALF_SIGNATURE_BYTES])
        s = int.from_bytes(both[_HALF_SIGNATURE_BYTES:])
        key = read_public_key(public_key)
        key.verify(encode_dss_signature(r, s), challenge.encode(), ec.ECDSA(hashes.SHA256()))
    except (ValueError, InvalidSignature):
        return False
    return True
