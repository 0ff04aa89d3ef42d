"""A phone written from the protocol's page, and a stock CIBA client, against the real server."""

import json

import pytest
from android_team.phone import AAID, Phone, Refused, decode, encode, sha256
from joserfc import jwt
from joserfc.jwk import KeySet
from requests_oauth2client import AccessDenied, OAuth2Client

APP = "com.example.bank"
CERTIFICATE_SHA256 = bytes(range(224, 256))  # Its base64 and base64url differ.
SECRET = "the-payments-back-end-has-this-secret"
TEXT = "Pay 250.00 EUR to Müller GmbH"
CLIENTS = [
    {
        "client_id": APP,
        "first_party": True,
        "android": {"package": APP, "certificate_sha256": CERTIFICATE_SHA256.hex()},
    },
    {
        "client_id": "payments",
        "client_name": "Payments",
        "type": "confidential",
        "client_secret": SECRET,
        "grant_types": ["urn:openid:params:grant-type:ciba"],
    },
]


@pytest.fixture
def server(serve):
    return serve({"clients": CLIENTS})


@pytest.fixture
def phone(server):
    return Phone(server.http, server.issuer, APP, CERTIFICATE_SHA256)


@pytest.fixture
def ada(server, phone):
    """The account that the phone has enrolled for."""
    return phone.enrol(server.invite("ada")["link"], "Pixel 9")["accounts"][0]


@pytest.fixture
def back_end(server):
    metadata = server.metadata
    return OAuth2Client.from_discovery_document(
        metadata,
        # The library does not take this endpoint from discovery by itself.
        backchannel_authentication_endpoint=metadata["backchannel_authentication_endpoint"],
        auth=("payments", SECRET),
        session=server.http,
        testing=True,
    )


def test_an_invitation_enrols_once(server, phone):
    invitation = server.invite("ada")
    record = phone.enrol(invitation["link"], "Pixel 9")

    [key_id] = phone.keys
    assert record["name"] == "Pixel 9"
    assert record["accounts"] == [
        {"user_id": invitation["id"], "username": "ada", "keys": [{"aaid": AAID, "key_id": key_id}]}
    ]
    with pytest.raises(Refused) as refusal:
        Phone(server.http, server.issuer, APP, CERTIFICATE_SHA256).enrol(invitation["link"], "Pixel 8")
    assert (refusal.value.status, refusal.value.error) == (410, "already_used")


def test_an_approved_payment_gives_a_receipt_with_its_text(server, phone, ada, back_end):
    asked = back_end.backchannel_authentication_request(login_hint="ada", binding_message=TEXT)
    [approval] = phone.pending()
    assert (approval["asker"], approval["text"]) == ("Payments", TEXT)
    assert phone.approve(approval) == {"status": "approved"}
    assert phone.pending() == []

    keys = KeySet.import_key_set(server.http.get(server.metadata["jwks_uri"]).json())
    receipt = jwt.decode(back_end.ciba(asked).approval_receipt, keys, algorithms=["ES256"])
    claims = receipt.claims
    assert receipt.header["typ"] == "approval-receipt+jwt"
    assert (claims["iss"], claims["aud"], claims["sub"]) == (server.issuer, "payments", ada["user_id"])
    assert (claims["text"], claims["auth_req_id"]) == (TEXT, asked.auth_req_id)
    assert sha256(TEXT.encode()) in decode(claims["assertion"])
    challenge = json.loads(decode(claims["fc_params"]))["challenge"]
    assert challenge == encode(sha256(f"approval {asked.auth_req_id}".encode()))


def test_a_denied_payment_gives_no_tokens(phone, ada, back_end):
    asked = back_end.backchannel_authentication_request(login_hint="ada", binding_message="Pay 9,000.00 EUR to Eve")
    [approval] = phone.pending()
    assert phone.deny(approval) == {"status": "denied"}

    with pytest.raises(Refused) as refusal:
        phone.approve(approval)
    assert (refusal.value.status, refusal.value.error) == (410, "already_used")
    with pytest.raises(AccessDenied):
        back_end.ciba(asked)
