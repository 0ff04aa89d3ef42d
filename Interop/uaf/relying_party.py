"""Just enough of a UAF server to judge what the Swift client signs."""

import json
import os
from typing import Any

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from .wire import Tag, decode, encode, items, sha256, tlv


class RelyingParty:
    def __init__(self, facet: str) -> None:
        self.facet = facet
        self.challenge = ""
        self.keys: dict[bytes, bytes] = {}

    def request(self, op: str, **members: Any) -> str:
        self.challenge = encode(os.urandom(32))
        header = {"upv": {"major": 1, "minor": 1}, "op": op, "serverData": "opaque"}
        policy = {"accepted": [[{"userVerification": 1023}]]}
        return json.dumps([{"header": header, "challenge": self.challenge, "policy": policy, **members}])

    def verify(self, message: str) -> dict[int, bytes]:
        """The signed items. Raises unless they answer the last request."""
        [response] = json.loads(message)
        [(kind, body)] = items(decode(response["assertions"][0]["assertion"])).items()
        outer = items(body)
        block = Tag.KRD if kind == Tag.REG_ASSERTION else Tag.SIGNED_DATA
        signed = items(outer[block])
        expected = {"appID": self.facet, "challenge": self.challenge, "facetID": self.facet, "channelBinding": {}}
        if (
            json.loads(decode(response["fcParams"])) != expected
            or signed[Tag.FINAL_CHALLENGE_HASH] != sha256(response["fcParams"].encode())
            or response["header"]["serverData"] != "opaque"
        ):
            raise ValueError("the response is not for this request")
        if block == Tag.KRD:
            self.keys[signed[Tag.KEYID]] = signed[Tag.PUB_KEY]
        signature = (items(outer[Tag.BASIC_SURROGATE]) if block == Tag.KRD else outer)[Tag.SIGNATURE]
        key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), self.keys[signed[Tag.KEYID]])
        key.verify(signature, tlv(block, outer[block]), ec.ECDSA(hashes.SHA256()))
        return signed
