"""A phone that enrols and approves, written from docs/phone-protocol.md and sharing no code with the server.

Its keys are in memory. A real app keeps them in the Android Keystore, and unlocks a UAF key only for the user.
"""

import base64
import hashlib
import json
import secrets
import struct
from dataclasses import dataclass, field
from typing import Any

import requests
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from joserfc import jws
from joserfc.jwk import ECKey

JSON = dict[str, Any]

AAID = "4C4B#0003"  # Biometrics, with the key in software.
TIMEOUT = 10


class Refused(Exception):
    """The server's error reply."""

    def __init__(self, status: int, reply: JSON) -> None:
        super().__init__(f"{status} {reply}")
        self.status = status
        self.error: str = reply["error"]


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def tlv(tag: int, *parts: bytes) -> bytes:
    value = b"".join(parts)
    return struct.pack("<HH", tag, len(value)) + value


@dataclass
class UAFKey:
    """One account's key, which makes UAFV1TLV assertions."""

    id: bytes = field(default_factory=lambda: secrets.token_bytes(32))
    private: ec.EllipticCurvePrivateKey = field(default_factory=lambda: ec.generate_private_key(ec.SECP256R1()))
    counter: int = 0

    def register(self, fc_params: str) -> bytes:
        data = tlv(
            0x3E03,
            tlv(0x2E0B, AAID.encode()),
            tlv(0x2E0E, struct.pack("<HBHH", 1, 1, 2, 0x100)),  # Version, mode, algorithm, key format.
            tlv(0x2E0A, sha256(fc_params.encode())),
            tlv(0x2E09, self.id),
            tlv(0x2E0D, struct.pack("<II", self.counter, 0)),
            tlv(0x2E0C, self.private.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)),
        )
        return tlv(0x3E01, data, tlv(0x3E08, self._signature(data)))

    def confirm(self, fc_params: str, text: bytes) -> bytes:
        self.counter += 1
        data = tlv(
            0x3E04,
            tlv(0x2E0B, AAID.encode()),
            tlv(0x2E0E, struct.pack("<HBH", 1, 2, 2)),  # Version, mode, algorithm.
            tlv(0x2E0F, secrets.token_bytes(16)),
            tlv(0x2E0A, sha256(fc_params.encode())),
            tlv(0x2E10, sha256(text)),
            tlv(0x2E09, self.id),
            tlv(0x2E0D, struct.pack("<I", self.counter)),
        )
        return tlv(0x3E02, data, self._signature(data))

    def _signature(self, data: bytes) -> bytes:
        return tlv(0x2E06, self.private.sign(data, ec.ECDSA(hashes.SHA256())))


class Phone:
    """One installation of the app that is signed by the certificate with this hash."""

    def __init__(self, http: requests.Session, issuer: str, client_id: str, certificate_sha256: bytes) -> None:
        self.http = http
        self.issuer = issuer
        self.client_id = client_id
        self.facet = "android:apk-key-hash-sha256:" + base64.b64encode(certificate_sha256).decode().rstrip("=")
        self.device_key = ECKey.generate_key("P-256")
        self.keys: dict[str, UAFKey] = {}
        self.nonce: str | None = None

    def enrol(self, link: str, name: str) -> JSON:
        """Spends an invitation, and returns the device record."""
        token = self._token(link)
        if self._post("open", token=token)["type"] != "enrolment":
            raise ValueError("the link is not an invitation")
        request = self._begin(token=token)
        if AAID not in accepted(request, "aaid"):
            raise ValueError("the service does not accept this authenticator")
        key = UAFKey()
        self.keys[encode(key.id)] = key  # Kept before it is sent, since the reply may be lost.
        fc_params = self._fc_params(request)
        response = uaf_response(request, fc_params, key.register(fc_params))
        return self._post("finish", token=token, uaf_response=response, device={"platform": "android", "name": name})

    def pending(self) -> list[JSON]:
        """What this phone can answer now, oldest first."""
        return list(self._post("pending")["operations"])

    def approve(self, approval: JSON) -> JSON:
        """Confirms an approval whose `text` the user has been shown."""
        if approval["type"] != "approval":
            raise ValueError("the operation is not an approval")
        request = self._begin(id=approval["id"])
        text = decode(request["transaction"][0]["content"])
        if text != approval["text"].encode():
            raise ValueError("the text to sign is not the text that was shown")
        key = next((self.keys[each] for each in accepted(request, "keyIDs") if each in self.keys), None)
        if key is None:
            raise ValueError("no key on this phone may answer")
        fc_params = self._fc_params(request)
        response = uaf_response(request, fc_params, key.confirm(fc_params, text))
        return self._post("finish", id=approval["id"], uaf_response=response)

    def deny(self, operation: JSON) -> JSON:
        return self._post("deny", id=operation["id"])

    def _token(self, link: str) -> str:
        address, _, token = "".join(link.split()).partition("#")
        origins = (self.issuer, self.http.get(f"{self.issuer}/phone", timeout=TIMEOUT).json()["link_origin"])
        if not token or address not in {f"{o}/go{app}" for o in origins for app in ("", f"/{self.client_id}")}:
            raise ValueError("the link is another service's or another app's")
        return token

    def _begin(self, **claims: object) -> JSON:
        requests_by_version: list[JSON] = json.loads(self._post("begin", **claims)["uaf_request"])
        return max(requests_by_version, key=lambda r: (r["header"]["upv"]["major"], r["header"]["upv"]["minor"]))

    def _fc_params(self, request: JSON) -> str:
        params = {"appID": request["header"]["appID"], "challenge": request["challenge"], "facetID": self.facet}
        return encode(json.dumps(params | {"channelBinding": {}}).encode())

    def _post(self, route: str, **claims: object) -> JSON:
        """Signs and sends a request, and does so once more if the server gives a new nonce."""
        url = f"{self.issuer}/phone/{route}"
        header = {"alg": "ES256", "typ": "phone-request+jwt", "jwk": self.device_key.as_dict(private=False)}
        for _ in range(2):
            claims |= {"aud": url, "client_id": self.client_id, "jti": secrets.token_urlsafe(16)}
            if self.nonce:
                claims["nonce"] = self.nonce
            body = jws.serialize_compact(header, json.dumps(claims), self.device_key)
            response = self.http.post(
                url, body, headers={"Content-Type": "application/jwt"}, timeout=TIMEOUT, allow_redirects=False
            )
            reply: JSON = response.json()
            if response.status_code == 200:
                return reply
            if reply["error"] != "use_nonce":
                break
            self.nonce = reply["nonce"]
        raise Refused(response.status_code, reply)


def accepted(request: JSON, member: str) -> list[str]:
    """Every AAID or key ID that a UAF request's policy accepts."""
    return [value for choice in request["policy"]["accepted"] for match in choice for value in match.get(member, [])]


def uaf_response(request: JSON, fc_params: str, assertion: bytes) -> str:
    assertions = [{"assertionScheme": "UAFV1TLV", "assertion": encode(assertion)}]
    return json.dumps([{"header": request["header"], "fcParams": fc_params, "assertions": assertions}])
