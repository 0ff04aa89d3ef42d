"""The verifier that the manual prints, against receipts of a phone and of Chromium's passkey."""

import copy
import json
import sqlite3
from contextlib import closing, nullcontext
from hashlib import sha256

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from jwcrypto import jwk, jwt
from jwcrypto.common import JWException, base64url_encode
from support.manual import ROOT, blocks

from . import back_end
from .handset import Handset


@pytest.fixture(scope="module")
def verify():
    [code] = blocks(ROOT / "docs/reference/approvals.md", "python")
    names = {}
    exec(code, names)
    return names["verify"]


def approve(server, browser, shown_by):
    link = server.invite("ada")["link"]
    if shown_by == "app":
        phone = Handset(server.issuer).enrol(link)
        asked = back_end.ask_with_fields(server)
        phone.approve(id=asked["auth_req_id"])
    else:
        browser.enrol(link)
        asked = back_end.ask_with_fields(server, allow_passkey="true")
        browser.open(asked["approval_uri"])
        browser.click("Approve with a passkey")
    return back_end.call(server, "status", auth_req_id=asked["auth_req_id"], wait="20")["approval_receipt"]


def rotate_and_let_days_pass(server):
    assert server.admin("POST", "/keys/rotate").ok
    server.stop()
    [path] = server.folder.rglob("latchkey.sqlite")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE signing_keys SET signs_from = signs_from - 300000, signs_until = signs_until - 300000")
    server.start()


def changed(claims):
    """Each way to make the claims say something else than what the user signed."""
    for index in range(len(claims["fields"])):
        for part in ("label", "value"):
            fields = copy.deepcopy(claims["fields"])
            fields[index][part] += "0"
            yield {"fields": fields}
    first, second = claims["fields"]
    yield from ({"fields": fields} for fields in ([], [first], [second, first], [first, second, second]))
    yield {"text": claims["text"] + f"\n{first['label']}\t{first['value']}", "fields": [second]}
    yield from ({name: claims[name] + "0"} for name in ("text", "auth_req_id", "iss", "aud"))


@pytest.mark.parametrize("shown_by", ["app", "browser"])
def test_the_manuals_verifier_accepts_after_two_rotations_and_refuses_any_change(serve, browser, verify, shown_by):
    server = serve({"clients": back_end.CLIENTS})
    receipt = approve(server, browser, shown_by)

    def check(text, keys="receipt_jwks_uri"):
        return verify(text, server.http.get(server.metadata[keys]).text, server.issuer, "payments")

    for _ in range(2):
        rotate_and_let_days_pass(server)
    claims = check(receipt)
    assert (claims["text"], claims["fields"], claims["shown_by"]) == (back_end.PAYMENT, back_end.FIELDS, shown_by)
    with pytest.raises(JWException):
        check(receipt, "jwks_uri")

    # A dishonest server signs each of these, so only the user's own signature can give them away.
    key = jwk.JWK.generate(kty="EC", crv="P-256", kid="dishonest")

    def check_forged(changes):
        token = jwt.JWT({"alg": "ES256", "typ": "approval-receipt+jwt", "kid": "dishonest"}, claims | changes)
        token.make_signed_token(key)
        return verify(token.serialize(), f'{{"keys": [{key.export_public()}]}}', server.issuer, "payments")

    assert check_forged({}) == claims
    for changes in changed(claims):
        with pytest.raises(ValueError):
            check_forged(changes)
    with pytest.raises(InvalidSignature):
        check_forged({"public_key": "".join(key.export_to_pem().decode().splitlines()[1:-1])})

    assert server.admin("POST", "/keys/rotate", {"immediately": True}).ok
    with pytest.raises(JWException):
        check(receipt)
    fresh = back_end.call(server, "status", auth_req_id=claims["auth_req_id"])["approval_receipt"]
    assert check(fresh) | {"iat": 0} == claims | {"iat": 0}

    (server.folder / "receipt").write_text(fresh)
    (server.folder / "jwks").write_text(server.http.get(server.metadata["receipt_jwks_uri"]).text)
    command = ["verify", "receipt", "receipt", "--jwks", "jwks"]
    verdict = json.loads(server.command(*command, "--json").stdout)
    assert (verdict["ok"], verdict["fields"], verdict["shown_by"]) == (True, back_end.FIELDS, shown_by)
    assert "Amount: 250.00 EUR" in server.command(*command).stdout


@pytest.mark.parametrize(
    ("client", "flags", "rp_id", "fault"),
    [
        ({}, 0x05, "example.com", None),
        ({"origin": "https://example.com"}, 0x05, "example.com", "issuer's page"),
        ({"type": "webauthn.create"}, 0x05, "example.com", "issuer's page"),
        ({"crossOrigin": True}, 0x05, "example.com", "frame"),
        ({}, 0x05, "example.org", "RP ID"),
        ({}, 0x01, "example.com", "verified"),
        ({}, 0x04, "example.com", "present"),
    ],
)
def test_the_manuals_verifier_holds_a_passkey_to_each_rule(verify, client, flags, rp_id, fault):
    issuer = "https://id.example.com"
    server_key, passkey = jwk.JWK.generate(kty="EC", crv="P-256", kid="a"), ec.generate_private_key(ec.SECP256R1())
    challenge = base64url_encode(sha256(b"approval 1\nPay").digest())
    client_data = json.dumps({"type": "webauthn.get", "origin": issuer, "challenge": challenge} | client).encode()
    data = sha256(rp_id.encode()).digest() + bytes([flags, 0, 0, 0, 1])
    parts = {
        "client_data": client_data,
        "authenticator_data": data,
        "signature": passkey.sign(data + sha256(client_data).digest(), ec.ECDSA(hashes.SHA256())),
        "public_key": passkey.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo),
    }
    claims = {"iss": issuer, "aud": "payments", "auth_req_id": "1", "text": "Pay", "shown_by": "browser"}
    claims |= {"rp_id": "example.com", "public_key_alg": -7} | {name: base64url_encode(parts[name]) for name in parts}
    token = jwt.JWT({"alg": "ES256", "typ": "approval-receipt+jwt", "kid": "a"}, claims)
    token.make_signed_token(server_key)
    with pytest.raises(ValueError, match=fault) if fault else nullcontext():
        assert verify(token.serialize(), f'{{"keys": [{server_key.export_public()}]}}', issuer, "payments") == claims
