"""The IT-Wallet profile, with the encodings of its apps."""

import base64
import json
import time

import pytest
from fido2.utils import sha256, websafe_decode
from joserfc import jws, jwt
from joserfc.jwk import KeySet

from instances.app import CLIENT_ID, compact, signed
from instances.phones import IPhone, sign


def standard(value):
    return base64.b64encode(value).decode()


def register(app):
    nonce = app.nonce()
    if isinstance(app.phone, IPhone):
        attestation = websafe_decode(app.phone.attest(sha256(nonce.encode())))
    else:
        attestation = ",".join(app.phone.attest(nonce.encode())).encode()
    body = {"challenge": nonce, "hardware_key_tag": app.phone.tag}
    body["key_attestation"] = base64.encodebytes(attestation).decode()
    return app.http.post(f"{app.issuer}/wallet-instances", json=body)


def request(app, path, kind, issuer, **changes):
    nonce, now = app.nonce(), int(time.time())
    client_data = compact(challenge=nonce, jwk_thumbprint=app.thumbprint)
    claims = {"iss": issuer, "aud": app.issuer, "iat": now, "exp": now + 60, "nonce": nonce, "cnf": {"jwk": app.jwk}}
    if isinstance(app.phone, IPhone):
        halves = app.phone.assertion(client_data)
        signature, claims["integrity_assertion"] = halves["signature"], standard(halves["authenticatorData"])
    else:
        signature = sign(app.phone.hardware_key, client_data)
    claims |= {"hardware_signature": standard(signature), "hardware_key_tag": app.phone.tag} | changes
    assertion = signed(app.key, {"typ": kind, "kid": app.thumbprint}, claims)
    return app.http.post(app.issuer + path, json={"assertion": assertion})


def entity_configuration(app):
    reply = app.http.get(f"{app.issuer}/.well-known/openid-federation")
    assert reply.headers["Content-Type"] == "application/entity-statement+jwt"
    keys = json.loads(jws.extract_compact(reply.content).payload)["jwks"]
    token = jwt.decode(reply.text, KeySet.import_key_set(keys))
    assert (token.header["typ"], token.claims["iss"], token.claims["sub"]) == (
        "entity-statement+jwt",
        *[app.issuer] * 2,
    )
    return token.claims


def test_both_flows_give_a_wallet_attestation_that_opens_no_endpoint_here(app, provider, outcome):
    assert outcome(register(app)) == "204"
    [older] = request(app, "/wallet-attestations", "wp-war+jwt", app.thumbprint).json()["wallet_attestations"]
    newer = request(app, "/wallet-instance-attestations", "wia-request+jwt", app.phone.tag, platform="any").json()
    keys = KeySet.import_key_set(entity_configuration(app)["metadata"]["wallet_provider"]["jwks"])
    for text in (older["wallet_attestation"], newer["wallet_instance_attestation"]):
        token = jwt.decode(text, keys)
        assert token.header["typ"] == "oauth-client-attestation+jwt"
        assert [token.claims[name] for name in ("sub", "wallet_name")] == [app.thumbprint, "Example Wallet"]
    app.attestation = older["wallet_attestation"]
    refused = app.post(provider.metadata["token_endpoint"], {"grant_type": "refresh_token", "client_id": CLIENT_ID})
    assert outcome(refused) == "401 invalid_client_attestation attestation_invalid"


@pytest.mark.parametrize("changes", [{"iss": "another"}, {"aud": "another"}, {"hardware_signature": "MAYCAQECAQE="}])
def test_a_spoilt_request_is_refused(app, changes):
    register(app)
    assert request(app, "/wallet-attestations", "wp-war+jwt", app.thumbprint, **changes).status_code == 403


def test_the_profile_is_off_by_default(server):
    assert server.http.post(f"{server.issuer}/wallet-instances", json={}).status_code == 404
