"""The verify commands on messages made here with `cryptography` and python-fido2, so that no vectors are needed."""

import json
import textwrap
from base64 import b64encode
from datetime import datetime
from hashlib import sha256

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from fido2 import cbor
from fido2.cose import ES256
from fido2.utils import websafe_encode
from fido2.webauthn import AttestationObject, AttestedCredentialData, AuthenticatorData, CollectedClientData

KEY = ec.generate_private_key(ec.SECP256R1())
ROOT_KEY = ec.generate_private_key(ec.SECP256R1())
CHALLENGE = b"\xfb" * 32
DIGEST = b"\xab" * 32
SITE = {"rp_id": "example.com", "origin": "https://example.com", "challenge": b64encode(CHALLENGE).decode()}
ANDROID = {"challenge": websafe_encode(CHALLENGE), "package": "com.example", "certificate_sha256": DIGEST.hex(":")}
APPLE = {
    "app_id": "TEAM.com.example",
    "client_data_hash": websafe_encode(CHALLENGE),
    "public_key": b64encode(KEY.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).decode(),
}


def registration(origin="https://example.com", **client_data):
    credential = AttestedCredentialData.create(bytes(16), b"id", ES256.from_cryptography_key(KEY.public_key()))
    data = AuthenticatorData.create(sha256(b"example.com").digest(), 0x41, 3, credential)
    response = {
        "clientDataJSON": websafe_encode(
            CollectedClientData.create("webauthn.create", CHALLENGE, origin, **client_data)
        ),
        "attestationObject": websafe_encode(AttestationObject.create("none", data, {})),
    }
    return json.dumps({"id": websafe_encode(b"id"), "type": "public-key", "response": response}, indent=1)


def assertion():
    data = sha256(b"TEAM.com.example").digest() + b"\x40\0\0\0\x05"
    signature = KEY.sign(sha256(data + CHALLENGE).digest(), ec.ECDSA(hashes.SHA256()))
    return textwrap.fill(b64encode(cbor.encode({"signature": signature, "authenticatorData": data})).decode(), 64)


def der(tag, *parts):
    content = b"".join(parts)
    return bytes.fromhex(tag) + (b"\x81" if len(content) > 127 else b"") + bytes([len(content)]) + content


def certificate(key, *extensions, issuer=ROOT_KEY):
    name = x509.Name.from_rfc4514_string("CN=Test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2049, 1, 1))
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(issuer, hashes.SHA256()).public_bytes(Encoding.PEM).decode()


def android_chain(locked=b"\xff", issuer=ROOT_KEY):
    packages = der("31", der("30", der("04", b"com.example"), der("02", b"\1")))
    software = der("30", der("bf8545", der("04", der("30", packages, der("31", der("04", DIGEST))))))
    boot = der("bf8540", der("30", der("04"), der("01", locked), der("0a", b"\0")))
    hardware = der("30", der("bf853e", der("02", b"\0")), boot, der("bf8542", der("02", (202611).to_bytes(3, "big"))))
    levels = (der("02", b"\4") + der("0a", b"\1")) * 2
    description = der("30", levels, der("04", CHALLENGE), der("04"), software, hardware)
    extension = x509.UnrecognizedExtension(x509.ObjectIdentifier("1.3.6.1.4.1.11129.2.1.17"), description)
    return certificate(KEY, extension, issuer=issuer)


@pytest.fixture
def root(saved):
    return saved("root.pem", certificate(ROOT_KEY))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_files_as_people_save_them(verdict, root, encoding):
    def save(text):
        return ("\n" + text + "\n\n").replace("\n", "\r\n").encode(encoding)

    assert verdict("webauthn", save(registration()), **SITE)["sign_count"] == 3
    assert verdict("app-attest", save(assertion()), counter=4, **APPLE)["counter"] == 5
    result = verdict("android-key", save(android_chain()), root=root, **ANDROID)
    assert (result["ok"], result["security_level"], result["os_patch_level"]) == (True, "tee", 202611)


def test_guesses_no_encoding(verdict):
    result = verdict("webauthn", registration().encode("utf-16-be"), **SITE)
    assert not result["ok"] and "save it as UTF-8" in result["detail"]


def test_takes_comments_and_trailing_commas(verdict, root):
    assert verdict("webauthn", "// captured\n" + registration()[:-1] + ",}", **SITE)["ok"]
    leaf = "".join(android_chain().splitlines()[1:-1])
    assert verdict("android-key", f'// captured\n["{leaf}",]', root=root, **ANDROID)["ok"]


def test_names_the_rule(verdict, root):
    assert verdict("webauthn", registration("https://evil.example"), **SITE)["reason"] == "origin-mismatch"
    assert verdict("webauthn", registration(topOrigin="https://a.example"), **SITE)["reason"] == "top-origin-mismatch"
    assert verdict("webauthn", registration(), root=root, **SITE)["reason"] == "untrusted-attestation"
    assert verdict("app-attest", assertion(), counter=5, **APPLE)["reason"] == "counter_not_increased"
    assert verdict("android-key", android_chain(), **ANDROID)["reason"] == "untrusted_root"


def test_explains_a_refusal_to_a_person(verify, root):
    done = verify("android-key", android_chain(locked=b"\0"), root=root, **ANDROID)
    assert done.returncode == 1
    assert done.stdout.startswith("Refused (boot_not_verified)") and "com.example" in done.stdout
    assert "not locked" in done.stderr


def test_a_message_cannot_steer_the_terminal(verify):
    done = verify("webauthn", registration("https://\x1b[2J"), **SITE)
    assert "\\u{1b}" in done.stdout and "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize("message", [b"", b"\0\1\2", b"{}", b"[]", b"[" * 100_000, b"AAAA", b'["AAAA"]'], ids=range(7))
def test_refuses_rubbish(verdict, message):
    assert verdict("webauthn", message, **SITE)["reason"] == "malformed-response"
    assert verdict("app-attest", message, **APPLE)["reason"] == "malformed"
    assert verdict("android-key", message, **ANDROID)["reason"] == "malformed"


@pytest.mark.parametrize(
    ("at", "reason"),
    [
        ("2049-01-01", None),
        ("2049-01-01 00:00:01", "certificate_expired"),
        ("2048-12-31T23:59:59.5Z", None),
        ("2049-01-01T02:00:00+02:00", None),
        ("2048-12-31T23:31-0030", "certificate_expired"),
    ],
)
def test_takes_times(verdict, root, at, reason):
    chain = android_chain(issuer=KEY) + certificate(KEY)
    assert verdict("android-key", chain, root=root, at=at, **ANDROID)["reason"] == reason


@pytest.mark.parametrize(
    ("kind", "flags", "named"),
    [
        ("webauthn", {**SITE, "challenge": None}, "--challenge"),
        ("webauthn", {**SITE, "challenge": "!"}, "--challenge"),
        ("webauthn", {**SITE, "at": "yesterday"}, "--at"),
        ("webauthn", {**SITE, "at": "2030-02-31T00:00:00Z"}, "--at"),
        ("webauthn", {**SITE, "at": "2030-01-01T00:00:00Zulu"}, "--at"),
        ("app-attest", {**APPLE, "public_key": None}, "--key-id"),
        ("app-attest", {**APPLE, "counter": -1}, "--counter"),
        ("app-attest", {**APPLE, "environment": "sandbox"}, "--environment"),
        ("android-key", {**ANDROID, "certificate_sha256": "abcd"}, "--certificate-sha256"),
    ],
)
def test_wrong_usage_names_the_flag(verify, kind, flags, named):
    done = verify(kind, "", **flags)
    assert done.returncode == 2 and named in done.stderr


def test_a_broken_status_list_is_not_taken_for_an_empty_one(verify, root, saved):
    done = verify("android-key", android_chain(), root=root, status_list=saved("list.json", "{}"), **ANDROID)
    assert done.returncode == 1 and "list.json" in done.stderr
