"""base64url and the UAFV1TLV encoding."""

import base64
import hashlib
import struct
from enum import IntEnum


class Tag(IntEnum):
    REG_ASSERTION = 0x3E01
    AUTH_ASSERTION = 0x3E02
    KRD = 0x3E03
    SIGNED_DATA = 0x3E04
    ATTESTATION_CERT = 0x2E05
    SIGNATURE = 0x2E06
    BASIC_FULL = 0x3E07
    BASIC_SURROGATE = 0x3E08
    KEYID = 0x2E09
    FINAL_CHALLENGE_HASH = 0x2E0A
    AAID = 0x2E0B
    PUB_KEY = 0x2E0C
    COUNTERS = 0x2E0D
    ASSERTION_INFO = 0x2E0E
    NONCE = 0x2E0F
    TRANSACTION_CONTENT_HASH = 0x2E10
    CRITICAL_EXTENSION = 0x3E11
    EXTENSION_ID = 0x2E13
    EXTENSION_DATA = 0x2E14


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def tlv(tag: int, *parts: bytes) -> bytes:
    value = b"".join(parts)
    return struct.pack("<HH", tag, len(value)) + value


def items(data: bytes) -> dict[int, bytes]:
    """The values of a run of items, by tag and in order."""
    found = {}
    while data:
        tag, length = struct.unpack_from("<HH", data)
        if len(data) < 4 + length or tag in found:
            raise ValueError("a TLV item is cut short or repeated")
        found[tag], data = data[4 : 4 + length], data[4 + length :]
    return found
