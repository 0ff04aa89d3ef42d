"""A UAF authenticator that holds one key."""

import base64
import os
import struct
from typing import Any

from . import algorithms
from .wire import Tag, sha256, tlv

Changes = dict[int, bytes | None]


class Model:
    """A kind of authenticator: its metadata, and for full attestation its batch key."""

    def __init__(
        self,
        aaid: str,
        algorithm: int = 1,
        encoding: int = 0x100,
        *,
        full: bool = False,
        traits: dict[str, Any] | None = None,
    ) -> None:
        self.traits = traits or {}
        self.aaid, self.algorithm, self.encoding = aaid, algorithm, encoding
        self.batch_key: algorithms.Key | None = None
        self.roots: list[bytes] = []
        self.chain: list[bytes] = []
        if full:
            root_key, self.batch_key = algorithms.generate(1), algorithms.generate(algorithm)
            self.roots = [algorithms.certify("Root", root_key, "Root", root_key)]
            self.chain = [algorithms.certify("Batch", self.batch_key, "Root", root_key)]

    def metadata(self) -> dict[str, Any]:
        return {
            "aaid": self.aaid,
            "description": "Python test authenticator",
            "authenticatorVersion": 1,
            "upv": [{"major": 1, "minor": minor} for minor in range(3)],
            "assertionScheme": "UAFV1TLV",
            "authenticationAlgorithm": self.algorithm,
            "publicKeyAlgAndEncoding": self.encoding,
            "attestationTypes": [Tag.BASIC_FULL if self.roots else Tag.BASIC_SURROGATE],
            "userVerificationDetails": [[{"userVerification": 4}]],
            "keyProtection": 1,
            "matcherProtection": 1,
            "attachmentHint": 1,
            "isSecondFactorOnly": False,
            "tcDisplay": 1,
            "tcDisplayContentType": "text/plain",
            "attestationRootCertificates": [base64.b64encode(root).decode() for root in self.roots],
        } | self.traits


class Authenticator:
    """`changes` replaces, adds or (with None) drops items of the signed block, before it is signed."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.key = algorithms.generate(model.algorithm)
        self.key_id = os.urandom(32)
        self.counter = 0

    @property
    def public_key(self) -> bytes:
        return algorithms.public_bytes(self.key, self.model.encoding)

    def register(self, fc_params: str, changes: Changes | None = None) -> bytes:
        own: Changes = {
            Tag.ASSERTION_INFO: struct.pack("<HBHH", 1, 1, self.model.algorithm, self.model.encoding),
            Tag.COUNTERS: struct.pack("<II", self.counter, 1),
            Tag.PUB_KEY: self.public_key,
        }
        data = self._block(Tag.KRD, fc_params, own | (changes or {}))
        signature = tlv(Tag.SIGNATURE, algorithms.sign(self.model.batch_key or self.key, self.model.algorithm, data))
        certificates = [tlv(Tag.ATTESTATION_CERT, der) for der in self.model.chain]
        kind = Tag.BASIC_FULL if certificates else Tag.BASIC_SURROGATE
        return tlv(Tag.REG_ASSERTION, data, tlv(kind, signature, *certificates))

    def sign(self, fc_params: str, transaction: bytes | None = None, changes: Changes | None = None) -> bytes:
        self.counter += 1
        own: Changes = {
            Tag.ASSERTION_INFO: struct.pack("<HBH", 1, 2 if transaction else 1, self.model.algorithm),
            Tag.NONCE: os.urandom(16),
            Tag.TRANSACTION_CONTENT_HASH: sha256(transaction) if transaction else b"",
            Tag.COUNTERS: struct.pack("<I", self.counter),
        }
        data = self._block(Tag.SIGNED_DATA, fc_params, own | (changes or {}))
        return tlv(Tag.AUTH_ASSERTION, data, tlv(Tag.SIGNATURE, algorithms.sign(self.key, self.model.algorithm, data)))

    def _block(self, tag: Tag, fc_params: str, others: Changes) -> bytes:
        common: Changes = {
            Tag.AAID: self.model.aaid.encode(),
            Tag.FINAL_CHALLENGE_HASH: sha256(fc_params.encode()),
            Tag.KEYID: self.key_id,
        }
        return tlv(tag, *(tlv(item, value) for item, value in (common | others).items() if value is not None))
