"""The signature algorithms and key encodings of the FIDO registry."""

import datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

Key = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey

PAIRS = [(algorithm, encoding) for algorithm in (1, 2, 5, 6) for encoding in (0x100, 0x101)] + [
    (algorithm, encoding) for algorithm in (3, 4, 8, 9) for encoding in (0x102, 0x103)
]


def generate(algorithm: int) -> Key:
    if algorithm in (1, 2):
        return ec.generate_private_key(ec.SECP256R1())
    if algorithm in (5, 6):
        return ec.generate_private_key(ec.SECP256K1())
    return rsa.generate_private_key(65537, 2048)


def sign(key: Key, algorithm: int, message: bytes) -> bytes:
    if isinstance(key, ec.EllipticCurvePrivateKey):
        der = key.sign(message, ec.ECDSA(hashes.SHA256()))
        if algorithm in (2, 6):
            return der
        return b"".join(number.to_bytes(32, "big") for number in utils.decode_dss_signature(der))
    scheme = padding.PSS(padding.MGF1(hashes.SHA256()), 32) if algorithm in (3, 4) else padding.PKCS1v15()
    raw = key.sign(message, scheme, hashes.SHA256())
    return b"\x04\x82\x01\x00" + raw if algorithm in (4, 9) else raw


def public_bytes(key: Key, encoding: int) -> bytes:
    if isinstance(key, rsa.RSAPrivateKey) and encoding == 0x102:
        numbers = key.public_key().public_numbers()
        return numbers.n.to_bytes(256, "big") + numbers.e.to_bytes(3, "big")
    if encoding == 0x100:
        return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    form = PublicFormat.PKCS1 if encoding == 0x103 else PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(Encoding.DER, form)


def certify(name: str, key: Key, issuer: str, issuer_key: Key, *extensions: x509.ExtensionType) -> bytes:
    """A DER certificate that is valid from yesterday until tomorrow."""
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string(f"CN={issuer}"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - day,
        not_valid_after=now + day,
    ).add_extension(x509.BasicConstraints(ca=name == issuer, path_length=None), critical=True)
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(Encoding.DER)
