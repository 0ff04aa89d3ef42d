"""python-fido2 drives the software key, and agrees with our client about what is on it."""

import json
import os
import socket

import pytest
from fido2.attestation import PackedAttestation
from fido2.client import DefaultClientDataCollector, Fido2Client, UserInteraction
from fido2.ctap import CtapError
from fido2.ctap2 import ClientPin, Config, CredentialManagement, Ctap2, FPBioEnrollment, PinProtocolV1, PinProtocolV2
from fido2.ctap2.extensions import HmacSecretExtension, LargeBlobExtension
from fido2.hid import CtapHidDevice
from fido2.hid.base import CtapHidConnection, HidDescriptor
from fido2.server import Fido2Server, reject_cross_origin
from fido2.utils import websafe_encode

PIN = "123456"
RP = {"id": "example.com", "name": "Example"}
HASH = bytes(32)
Permission = ClientPin.PERMISSION


class Datagrams(CtapHidConnection):
    def __init__(self, port):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.settimeout(30)
        self.socket.connect(("127.0.0.1", port))

    def read_packet(self):
        return self.socket.recv(64)

    def write_packet(self, data):
        self.socket.send(data)

    def close(self):
        self.socket.close()


class Person(UserInteraction):
    def request_pin(self, permissions, rp_id):
        return PIN


def device(port):
    return CtapHidDevice(HidDescriptor("udp", 0, 0, 64, 64, None, None), Datagrams(port))


def client(port):
    collector = DefaultClientDataCollector("https://example.com")
    return Fido2Client(device(port), collector, Person(), [HmacSecretExtension(), LargeBlobExtension()])


def relying_party():
    return Fido2Server(RP, verify_top_origin=reject_cross_origin)


def refusal(call, *arguments, **keywords):
    with pytest.raises(CtapError) as caught:
        call(*arguments, **keywords)
    return caught.value.code.name


def make_credential(ctap, protocol, token, user=b"1", algorithm=-7, rp=RP):
    return ctap.make_credential(
        HASH,
        rp,
        {"id": user, "name": "name"},
        [{"type": "public-key", "alg": algorithm}],
        options={"rk": True},
        pin_uv_param=protocol.authenticate(token, HASH),
        pin_uv_protocol=protocol.VERSION,
    )


@pytest.mark.parametrize("protocol", [PinProtocolV1(), PinProtocolV2()], ids=["protocol 1", "protocol 2"])
def test_pin_and_credentials(emulate, protocol):
    ctap = Ctap2(device(emulate()))
    pin = ClientPin(ctap, protocol)
    pin.set_pin("first")
    assert refusal(pin.get_pin_token, PIN) == "PIN_INVALID"
    assert pin.get_pin_retries()[0] == 7
    pin.change_pin("first", PIN)

    keys = {}
    for algorithm in (-7, -8, -257):
        token = pin.get_pin_token(PIN, Permission.MAKE_CREDENTIAL, RP["id"])
        assert refusal(make_credential, ctap, protocol, token, rp={"id": "other.example"}) == "PIN_AUTH_INVALID"
        made = make_credential(ctap, protocol, token, str(algorithm).encode(), algorithm)
        PackedAttestation().verify(made.att_stmt, made.auth_data, HASH)
        keys[made.auth_data.credential_data.credential_id] = made.auth_data.credential_data.public_key
        assert refusal(make_credential, ctap, protocol, token) == "PIN_AUTH_INVALID"

    assertions = ctap.get_assertions(RP["id"], HASH)
    assert [assertion.credential["id"] for assertion in assertions] == list(reversed(keys))
    for assertion in assertions:
        assertion.verify(HASH, keys[assertion.credential["id"]])

    manager = CredentialManagement(ctap, protocol, pin.get_pin_token(PIN, Permission.CREDENTIAL_MGMT))
    [party] = manager.enumerate_rps()
    first, *others = manager.enumerate_creds(party[4])
    manager.update_user_info(first[7], {"id": first[6]["id"], "name": "renamed"})
    for other in others:
        manager.delete_cred(other[7])
    assert [entry[6]["name"] for entry in manager.enumerate_creds(party[4])] == ["renamed"]
    ctap.reset()
    assert refusal(ctap.get_assertions, RP["id"], HASH) == "NO_CREDENTIALS"


def test_fingerprints_and_configuration(emulate):
    ctap = Ctap2(device(emulate("fingerprint")))
    pin = ClientPin(ctap)
    pin.set_pin(PIN)
    sensor = FPBioEnrollment(ctap, pin.protocol, pin.get_pin_token(PIN, Permission.BIO_ENROLL))
    enrolment = sensor.enroll()
    *_, finger = (enrolment.capture() for _ in range(sensor.get_fingerprint_sensor_info()[3]))
    sensor.set_name(finger, "thumb")
    assert sensor.enumerate_enrollments() == {finger: "thumb"}
    config = Config(ctap, pin.protocol, pin.get_uv_token(Permission.AUTHENTICATOR_CFG))
    config.toggle_always_uv()
    config.enable_enterprise_attestation()
    config.set_min_pin_length(8)
    info = ctap.get_info()
    assert (info.options["alwaysUv"], info.options["ep"], info.force_pin_change) == (True, True, True)


def test_framing(emulate):
    port = emulate()
    first, second = device(port), device(port)
    for size in (0, 57, 58, 7609):
        message = os.urandom(size)
        assert first.ping(message) == second.ping(message) == message
    assert refusal(first.call, 0x70) == "INVALID_COMMAND"
    assert first.call(0x10, b"\x01\xff") == b"\x12"


@pytest.mark.parametrize("model", ["ctap2.1", "ctap2.0", "u2f"])
def test_its_client_and_server_accept_the_key(emulate, model):
    server, user = relying_party(), client(emulate(model))
    options, state = server.register_begin({"id": b"1", "name": "name"}, user_verification="discouraged")
    credentials = [server.register_complete(state, user.make_credential(options.public_key)).credential_data]
    options, state = server.authenticate_begin(credentials, user_verification="discouraged")
    assert server.authenticate_complete(state, credentials, user.get_assertion(options.public_key).get_response(0))


@pytest.mark.parametrize("model", ["ctap2.1", "ctap2.0"])
def test_both_clients_get_the_same_prf_and_large_blobs(emulate, key_command, model):
    port = emulate(model)
    ours, server = key_command(f"udp:{port}"), relying_party()
    ours.run("pin", new_pin=PIN)
    options, state = server.register_begin(
        {"id": b"1", "name": "name"}, resident_key_requirement="required", extensions={"prf": {}, "largeBlob": {}}
    )
    made = ours.ceremony("create", json.dumps(dict(options)), pin=PIN).stdout
    credentials = [server.register_complete(state, json.loads(made)).credential_data]

    def results(who, extensions):
        options, state = server.authenticate_begin(credentials, user_verification="required", extensions=extensions)
        if who == "ours":
            response = json.loads(ours.ceremony("get", json.dumps(dict(options)), pin=PIN).stdout)
        else:
            response = json.loads(json.dumps(dict(client(port).get_assertion(options.public_key).get_response(0))))
        server.authenticate_complete(state, credentials, response)
        return response["clientExtensionResults"]

    prf = {"prf": {"eval": {"first": "AQ", "second": "Ag"}}}
    assert results("ours", prf)["prf"]["results"] == results("theirs", prf)["prf"]["results"]
    for writer, reader in [("ours", "theirs"), ("theirs", "ours")] if model == "ctap2.1" else []:
        blob = websafe_encode(os.urandom(3000) + bytes(20000))
        assert results(writer, {"largeBlob": {"write": blob}}) == {"largeBlob": {"written": True}}
        assert results(reader, {"largeBlob": {"read": True}}) == {"largeBlob": {"blob": blob}}
