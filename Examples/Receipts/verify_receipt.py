"""Verifies an approval receipt, down to the signature of the user's own key. See docs/reference/approvals.md."""

import json
from base64 import urlsafe_b64decode
from hashlib import sha256
from typing import Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding
from jwcrypto import jwk, jwt

SCHEMES: dict[int, list[Any]] = {-7: [ec.ECDSA(hashes.SHA256())], -8: [], -257: [padding.PKCS1v15(), hashes.SHA256()]}


def decode(text: str) -> bytes:
    return urlsafe_b64decode(text + "==")


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def items(data: bytes) -> dict[int, bytes]:
    """Each TLV item with its four header bytes, by tag."""
    end = 4 + int.from_bytes(data[2:4], "little")
    return {int.from_bytes(data[:2], "little"): data[:end]} | items(data[end:]) if data else {}


def verify(receipt: str, keys: str, issuer: str, client_id: str) -> dict[str, Any]:
    """Returns the claims, or raises. `keys` is the document at receipt_jwks_uri."""
    token = jwt.JWT(jwt=receipt, key=jwk.JWKSet.from_json(keys), algs=["ES256"], expected_type="JWS")
    claims: dict[str, Any] = json.loads(token.claims)
    require(json.loads(token.header)["typ"] == "approval-receipt+jwt", "not a receipt")
    require((claims["iss"], claims["aud"]) == (issuer, client_id), "for another party")

    request = "approval " + claims["auth_req_id"]
    rows = [[claims["text"]], *([field["label"], field["value"]] for field in claims.get("fields", []))]
    require(not {"\n", "\t"} & set(request + "".join(map("".join, rows))), "a separator in the text")
    statement = "\n".join("\t".join(row) for row in rows)

    key: Any = serialization.load_der_public_key(decode(claims["public_key"]))
    if claims.get("shown_by", "app") == "app":
        assertion = items(items(decode(claims["assertion"]))[0x3E02][4:])
        key.verify(assertion[0x2E06][4:], assertion[0x3E04], *SCHEMES[-7])
        signed = {tag: item[4:] for tag, item in items(assertion[0x3E04][4:]).items()}
        challenge = json.loads(decode(claims["fc_params"]))["challenge"]
        require(signed[0x2E0A] == sha256(claims["fc_params"].encode()).digest(), "other fc_params")
        require(decode(challenge) == sha256(request.encode()).digest(), "another request")
        require(signed[0x2E0E][2] == 2 and signed[0x2E10] == sha256(statement.encode()).digest(), "another statement")
    else:
        client_data, data = decode(claims["client_data"]), decode(claims["authenticator_data"])
        key.verify(decode(claims["signature"]), data + sha256(client_data).digest(), *SCHEMES[claims["public_key_alg"]])
        client = json.loads(client_data)
        require(client["type"] == "webauthn.get" and client["origin"] == issuer, "not on the issuer's page")
        require(not client.get("crossOrigin"), "in a frame")
        require(data[:32] == sha256(claims["rp_id"].encode()).digest(), "another RP ID")
        require(data[32] & 0x05 == 0x05, "the user was not present and verified")
        require(decode(client["challenge"]) == sha256(f"{request}\n{statement}".encode()).digest(), "another statement")
    return claims
