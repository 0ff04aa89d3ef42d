"""The iOS API's URLs, with jwcrypto on the other side."""

import json
import os
from urllib.parse import parse_qsl, urlsplit

import pytest
from jwcrypto import jwe, jwk

from uaf.relying_party import RelyingParty
from uaf.wire import Tag, decode, encode, sha256

HEADER = json.dumps({"alg": "dir", "enc": "A128CBC-HS256"})
PROTOCOL_ERROR = 6


def call(host, kind, values, source="com.example.bank"):
    key = jwk.JWK(kty="oct", k=encode(os.urandom(32)))
    query = f"x-success=bank://x-callback-url/{kind}_RESULT&key={key['k']}&state=s%261"
    url = f"FidoUAFClient1://x-callback-url/{kind}?{query}&json={encode(json.dumps(values).encode())}"
    reply = urlsplit(host("reply", url=url, source=source)["result"])
    fields = dict(parse_qsl(reply.query))
    assert (*reply[:3], fields["state"]) == ("bank", "x-callback-url", f"/{kind}_RESULT", "s&1")
    sealed = jwe.JWE()
    sealed.deserialize(decode(fields["json"]).decode(), key)
    return json.loads(sealed.payload)


def operate(host, request):
    values = {"message": json.dumps({"uafProtocolMessage": request}), "channelBindings": "{}"}
    return json.loads(call(host, "UAF_OPERATION", values)["message"])["uafProtocolMessage"]


def test_jwcrypto_opens_our_replies(host):
    party = RelyingParty("ios:bundle-id:com.example.bank")
    assert json.loads(call(host, "DISCOVER", {})["discoveryData"])["availableAuthenticators"][0]["aaid"] == "4C4B#0001"
    assert call(host, "DISCOVER", {}, source=None) == {"errorCode": 7}
    assert call(host, "CHECK_POLICY", {}) == {"errorCode": PROTOCOL_ERROR}
    party.verify(operate(host, party.request("Reg", username="ada")))
    text = "Pay 5 €".encode()
    request = party.request("Auth", transaction=[{"contentType": "text/plain", "content": encode(text)}])
    signed = party.verify(operate(host, request))
    assert (signed[Tag.ASSERTION_INFO][2], signed[Tag.TRANSACTION_CONTENT_HASH]) == (2, sha256(text))


def answer(host, change=None, **header):
    fields = dict(parse_qsl(urlsplit(host("ask", request="[]")["result"]).query))
    assert list(fields) == ["x-success", "key", "state", "json"]
    values = {"errorCode": 0, "message": json.dumps({"uafProtocolMessage": "the response"})}
    sealed = jwe.JWE(json.dumps(values).encode(), **header)
    sealed.add_recipient(jwk.JWK(kty="oct", k=fields["key"]))
    members = json.loads(sealed.serialize())
    if change:
        members[change] = encode(bytes(byte ^ (index == 0) for index, byte in enumerate(decode(members[change]))))
    url = f"{fields['x-success']}?state={fields['state']}&json={encode(json.dumps(members).encode())}"
    return host("read", url=url, source="org.example.client")


@pytest.mark.parametrize(
    "header",
    [{"unprotected": HEADER}, {"protected": HEADER}, {"protected": HEADER, "aad": b"a", "flattened": False}],
)
def test_we_open_its(host, header):
    assert answer(host, **header) == {"result": {"uafProtocolMessage": "the response"}}


@pytest.mark.parametrize("member", ["iv", "ciphertext", "tag", "aad"])
def test_a_changed_reply_is_refused(host, member):
    assert answer(host, member, protected=HEADER, aad=b"a") == {"error": PROTOCOL_ERROR}


def test_another_cipher_is_refused(host):
    assert answer(host, protected=json.dumps({"alg": "dir", "enc": "A256GCM"})) == {"error": PROTOCOL_ERROR}
