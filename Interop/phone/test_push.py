"""Pushes, against mocks of each service. No test reaches a vendor."""

import base64
import json
from urllib.parse import parse_qs

import pytest
from jwcrypto import jwk, jwt
from standardwebhooks import Webhook
from support.server import make_certificate, wait_until

from . import back_end, mocks
from .handset import Handset


@pytest.fixture
def mock():
    with mocks.running() as running:
        yield running


def push_to(server, service, address):
    """Enrols a user whose name is the address, and asks them. Returns their phone and the request's ID."""
    phone = Handset(server.issuer).enrol(server.invite(address)["link"], service=service, address=address)
    return phone, back_end.ask(back_end.connect(server.issuer), address)


def check_dropped(server, service, replies, dead):
    phones = {address: push_to(server, service, address)[0] for address in replies}
    wait_until(lambda: server.log.count("a push was not delivered") >= len(replies), "the replies")
    assert [address for address, phone in phones.items() if "push_service" not in phone.call("device")] == dead
    assert not any(address in server.log for address in replies)


def test_apns_over_http2(serve, tmp_path):
    key = jwk.JWK.generate(kty="EC", crv="P-256")
    (tmp_path / "key.p8").write_bytes(key.export_to_pem(private_key=True, password=None))
    certificate = make_certificate(tmp_path)
    with mocks.running(certificate) as apple:
        apns = {"team_id": "TEAM", "key_id": "KEY", "key": str(tmp_path / "key.p8"), "topic": "com.example.app"}
        apns |= {"endpoint": apple.url, "sandbox_endpoint": apple.url + "/sandbox"}
        settings = {"clients": back_end.CLIENTS, "phone": {"apns": apns}}
        server = serve(settings, environment={"LATCHKEY_CA_FILE": certificate[0]})
        phone, request_id = push_to(server, "apns", "0a" * 32)
        push = apple.next()
        assert push.path == "/3/device/" + "0a" * 32
        assert (push.headers["apns-topic"], push.headers["apns-push-type"]) == ("com.example.app", "alert")
        token = jwt.JWT(jwt=push.headers["authorization"].removeprefix("bearer "), key=key, algs=["ES256"])
        assert (json.loads(token.header)["kid"], json.loads(token.claims)["iss"]) == ("KEY", "TEAM")
        assert phone.decrypt(json.loads(push.body)["latchkey"]) == {"type": "approval", "id": request_id}
        assert b"250" not in push.body.split(b"latchkey")[0]

        push_to(server, "apns_sandbox", "0b" * 32)
        second = apple.next()
        assert second.path.startswith("/sandbox/3/device/")
        assert second.headers["authorization"] == push.headers["authorization"], "Apple limits new provider tokens"

        apple.replies = {
            "1a" * 32: (410, {"reason": "Unregistered", "timestamp": 1798172755000}),
            "1b" * 32: (400, {"reason": "BadDeviceToken"}),
            "1c" * 32: (400, {"reason": "DeviceTokenNotForTopic"}),
            "1d" * 32: (429, {"reason": "TooManyRequests"}),
            "1e" * 32: (403, {"reason": "ExpiredProviderToken"}),
        }
        check_dropped(server, "apns", apple.replies, dead=["1a" * 32, "1b" * 32])
        while not apple.received.empty():
            apple.next()
        push_to(server, "apns", "0c" * 32)
        assert apple.next().headers["authorization"] != push.headers["authorization"]


def fcm_error(status, name, code=None, field=None):
    details = [{"@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", "errorCode": code}] if code else []
    if field:
        details.append({"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": [{"field": field}]})
    return status, {"error": {"code": status, "message": "refused", "status": name, "details": details}}


def test_fcm(serve, mock, tmp_path):
    key = jwk.JWK.generate(kty="RSA", size=2048)
    account = {"project_id": "demo", "client_email": "push@example.com", "token_uri": mock.url + "/oauth/token"}
    account["private_key"] = key.export_to_pem(private_key=True, password=None).decode()
    (tmp_path / "account.json").write_text(json.dumps(account))
    access = {"/oauth/token": (200, {"access_token": "granted", "expires_in": 3599, "token_type": "Bearer"})}
    mock.replies = access | {"sound:token": (200, {"name": "projects/demo/messages/1"})}
    fcm = {"service_account": str(tmp_path / "account.json"), "endpoint": mock.url}
    server = serve({"clients": back_end.CLIENTS, "phone": {"fcm": fcm}})
    phone, request_id = push_to(server, "fcm", "sound:token")

    assertion = jwt.JWT(jwt=parse_qs(mock.next().body.decode())["assertion"][0], key=key, algs=["RS256"])
    assert json.loads(assertion.claims)["scope"] == "https://www.googleapis.com/auth/firebase.messaging"
    push = mock.next()
    message = json.loads(push.body)["message"]
    assert (push.path, push.headers["authorization"]) == ("/v1/projects/demo/messages:send", "Bearer granted")
    assert (message["token"], message["android"]["priority"]) == ("sound:token", "HIGH")
    assert phone.decrypt(message["data"]["latchkey"]) == {"type": "approval", "id": request_id}

    refusals = {
        "gone:token": fcm_error(404, "NOT_FOUND", "UNREGISTERED"),
        "bad:token": fcm_error(400, "INVALID_ARGUMENT", "INVALID_ARGUMENT", "message.token"),
        "field:token": fcm_error(400, "INVALID_ARGUMENT", "INVALID_ARGUMENT", "message.android.ttl"),
        "project:token": fcm_error(404, "NOT_FOUND"),
        "sender:token": fcm_error(403, "PERMISSION_DENIED", "SENDER_ID_MISMATCH"),
        "quota:token": fcm_error(429, "RESOURCE_EXHAUSTED", "QUOTA_EXCEEDED"),
        "busy:token": fcm_error(503, "UNAVAILABLE", "UNAVAILABLE"),
    }
    mock.replies = access | refusals
    check_dropped(server, "fcm", refusals, dead=["gone:token", "bad:token"])


def test_the_webhook_is_signed_and_its_address_is_never_called(serve, mock):
    secret = "whsec_" + base64.b64encode(bytes(range(32))).decode()
    server = serve({"clients": back_end.CLIENTS, "phone": {"webhook": {"url": mock.url + "/relay", "secret": secret}}})
    phone, request_id = push_to(server, "webhook", mock.url + "/elsewhere")
    push = mock.next()
    data = Webhook(secret).verify(push.body, push.headers)["data"]
    assert (push.path, data["address"]) == ("/relay", mock.url + "/elsewhere")
    assert phone.decrypt(data["payload"]) == {"type": "approval", "id": request_id}
    assert phone.push_key not in b"".join(path.read_bytes() for path in (server.folder / "data").iterdir())
    assert mock.received.empty()
