"""From a new install to a DPoP-bound token, and on to the device's revocation."""

import json

import pytest
from joserfc import jwt
from joserfc.jwk import KeySet
from support.passkey import Passkey, pkce

from instances.app import CLIENT_ID, settings
from instances.phones import AndroidPhone, IPhone


def claims_of(token, server):
    return jwt.decode(token, KeySet.import_key_set(server.http.get(server.metadata["jwks_uri"]).json())).claims


def sign_in(app, server, passkey):
    verifier, form = pkce()
    form |= {"response_type": "code", "client_id": CLIENT_ID, "scope": "offline_access", "method": "webauthn"}
    endpoint = server.metadata["authorization_challenge_endpoint"]
    begun = app.post(endpoint, form).json()
    answer = json.dumps(passkey.get(begun["webauthn_options"]))
    code = app.post(endpoint, {"auth_session": begun["auth_session"], "webauthn_response": answer}).json()
    form = {"grant_type": "authorization_code", "code": code["authorization_code"], "code_verifier": verifier}
    return app.post(server.metadata["token_endpoint"], form).json()


def test_from_install_to_revocation(app, provider, outcome):
    user = provider.invite("user" + app.phone.tag)
    passkey = Passkey(provider).register(user["token"])
    attestation = claims_of(app.start().attestation, provider)
    assert (attestation["sub"], attestation["cnf"]) == (CLIENT_ID, {"jwk": app.jwk})

    tokens = sign_in(app, provider, passkey)
    access = claims_of(tokens["access_token"], provider)
    assert (tokens["token_type"], access["cnf"]) == ("DPoP", {"jkt": app.thumbprint})
    refresh = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    assert outcome(app.post(provider.metadata["token_endpoint"], refresh)) == "200"

    [device] = json.loads(provider.command("device", "list", "--user", user["id"], "--json").stdout)["devices"]
    assert (device["id"], device["attestation"]) == (access["device_id"], access["attestation"])
    assert provider.command("device", "revoke", device["id"]).returncode == 0
    assert provider.command("device", "revoke", "unknown").returncode == 1
    assert any(
        device["id"] in row and "revoked" in row for row in provider.command("device", "list").stdout.split("\n")
    )
    refused = app.post(provider.metadata["token_endpoint"], refresh)
    assert outcome(refused) == "401 invalid_client_attestation instance_revoked"
    assert outcome(app.bind()) == "403 invalid_request instance_revoked"


@pytest.mark.parametrize("report_only", [False, True])
def test_a_broken_rule_is_named_in_the_audit_trail(serve, install, root, tmp_path, report_only):
    policy = {
        "report_only": report_only,
        "ios": {"minimum_os_version": "26.1", "distributions": ["app_store"]},
        "android": {"require_strongbox": True, "minimum_patch_level": 202606, "minimum_os_version": 16},
    }
    server = serve(settings(root, tmp_path, attestation_policy=policy))
    for sound in (IPhone(root), AndroidPhone(root, security_level=2)):
        install(sound, server).start()
    broken = {
        "os_version_too_old": IPhone(root, os_version="26.0.1"),
        "distribution_not_allowed": IPhone(root, category=2),
        "strongbox_required": AndroidPhone(root),
        "patch_level_too_old": AndroidPhone(root, security_level=2, patch_level=202605),
    }
    for phone in broken.values():
        assert install(phone, server).initialize().status_code == (204 if report_only else 403)
    event = "instance.would_be_refused" if report_only else "instance.refused"
    records = reversed(server.admin("GET", f"/audit?event={event}").json()["records"])
    assert [(each["client_id"], each["details"]["reason"]) for each in records] == [(CLIENT_ID, r) for r in broken]
