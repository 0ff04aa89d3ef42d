"""An app's side of initialization, key binding and attestation-based client authentication."""

import json
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import requests
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from fido2.utils import sha256
from joserfc import jws, jwt
from joserfc.jwk import ECKey

from instances.phones import APP_NAME, SIGNER, TEAM_ID, AndroidPhone, Certified, IPhone, Key, new_key

Members = dict[str, Any]
CLIENT_ID = "phone-app"
_LENIENT = jws.JWSRegistry(strict_check_header=False)


def settings(root: Certified, folder: Path, **client: Any) -> Members:
    """Server settings that trust `root`, with one client that both phones' app belongs to."""
    path = folder / "test-root.pem"
    path.write_text(root.pem)
    entry = {
        "client_id": CLIENT_ID,
        "first_party": True,
        "require_attestation": True,
        "ios": {"team_id": TEAM_ID, "bundle_id": APP_NAME},
        "android": {"package": APP_NAME, "certificate_sha256": [SIGNER.hex()]},
    }
    roots = {"extra_android_roots": [str(path)], "extra_apple_roots": [str(path)]}
    return {"attestation": roots, "clients": [entry | client]}


def compact(**members: str) -> bytes:
    return json.dumps(members, separators=(",", ":")).encode()


def as_jwk(key: Key) -> ECKey:
    return ECKey.import_key(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))


def signed(key: Key, header: Members, claims: Members) -> str:
    """Members whose value is None are left out."""
    header, claims = ({name: value for name, value in part.items() if value is not None} for part in (header, claims))
    return jwt.encode({"alg": "ES256"} | header, claims, as_jwk(key), registry=_LENIENT)


class App:
    """Each request is built and sent in two steps, so that a test can spoil it in between."""

    def __init__(self, http: requests.Session, issuer: str, phone: IPhone | AndroidPhone) -> None:
        self.http, self.issuer, self.phone = http, issuer, phone
        self.key = new_key()
        self.attestation = ""
        self.integrity_token: Callable[[bytes], str | None] = lambda client_data_hash: None
        self._dpop_nonce: str | None = None

    @property
    def jwk(self) -> Members:
        return dict(as_jwk(self.key).as_dict(private=False))

    @property
    def thumbprint(self) -> str:
        return as_jwk(self.key).thumbprint()

    def nonce(self) -> str:
        return str(self.http.get(f"{self.issuer}/nonce").json()["nonce"])

    def initialization(self, nonce: str | None = None) -> Members:
        nonce = nonce or self.nonce()
        challenge = self._challenge(nonce)
        body = {"nonce": nonce, "hardware_key_tag": self.phone.tag, "key_attestation": self.phone.attest(challenge)}
        token = self.integrity_token(challenge)
        return body | ({"integrity_assertion": token} if token else {})

    def initialize(self, body: Members | None = None) -> requests.Response:
        return self.http.post(f"{self.issuer}/instance-initialization", json=body or self.initialization())

    def binding(self, nonce: str | None = None, attested: Key | None = None) -> Members:
        """The claims of a key binding. On Android, `attested` is the throwaway key of a renewal."""
        nonce, now = nonce or self.nonce(), int(time.time())
        client_data = compact(nonce=nonce, jwk_thumbprint=self.thumbprint)
        return self.phone.vouch(client_data, attested or self.key, self._challenge(nonce)) | {
            "iss": f"{self.issuer}/instance/{self.thumbprint}",
            "aud": self.issuer,
            "iat": now,
            "exp": now + 120,
            "nonce": nonce,
            "hardware_key_tag": self.phone.tag,
            "cnf": {"jwk": self.jwk},
            "integrity_assertion": self.integrity_token(sha256(client_data)),
        }

    def bind(self, claims: Members | None = None, signer: Key | None = None, **changes: Any) -> requests.Response:
        header = {"typ": "key-binding+jwt", "kid": self.thumbprint} | changes
        assertion = signed(signer or self.key, header, claims or self.binding())
        reply = self.http.post(f"{self.issuer}/key-binding", json={"assertion": assertion})
        if reply.ok:
            self.attestation = reply.json()["client_attestation"]
        return reply

    def start(self) -> "App":
        for step in (self.initialize, self.bind):
            reply = step()
            assert reply.ok, reply.text
        return self

    def post(self, url: str, form: Members) -> requests.Response:
        """Sends a form in combined mode, where the DPoP proof also proves the attestation's key."""
        for _ in range(2):
            claims = {"jti": secrets.token_urlsafe(), "htm": "POST", "htu": url, "iat": int(time.time())}
            proof = signed(self.key, {"typ": "dpop+jwt", "jwk": self.jwk}, claims | {"nonce": self._dpop_nonce})
            reply = self.http.post(url, form, headers={"OAuth-Client-Attestation": self.attestation, "DPoP": proof})
            self._dpop_nonce = reply.headers["DPoP-Nonce"]
            if reply.json().get("error") != "use_dpop_nonce":
                break
        return reply

    def _challenge(self, nonce: str) -> bytes:
        return sha256(compact(nonce=nonce, hardware_key_tag=self.phone.tag))
