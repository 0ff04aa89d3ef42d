"""Which security keys may register, and what a sign-in with one is worth."""

import base64
import json
import threading
import uuid
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding
from fido2.cose import ES256
from fido2.webauthn import AttestationObject, AttestedCredentialData, AuthenticatorData
from support.passkey import VERIFIED, Passkey

from instances.app import signed
from instances.phones import AndroidPhone, Certified, der, new_key, sequence, sign

HARDWARE, SOFTWARE, COMPROMISED, UNLISTED = (uuid.uuid4() for _ in range(4))
PACKED_NAME = "CN=Key,OU=Authenticator Attestation,O=Acme,C=SE"


class SecurityKey(Passkey):
    """Gives a packed attestation, if it is asked for one."""

    def __init__(self, server, maker, model, flags=0):
        super().__init__(server)
        self.maker, self.model, self.flags = maker, model, flags

    def create(self, options):
        unattested = super().create(options)
        if options.get("attestation") != "direct":
            return unattested
        credential = AttestedCredentialData.create(
            self.model.bytes, self.id, ES256.from_cryptography_key(self.key.public_key())
        )
        data = AuthenticatorData.create(
            self.rp_id_hash, VERIFIED | AuthenticatorData.FLAG.AT | self.flags, 0, credential
        )
        client_data = self._client_data("create", options)
        form, key, chain = self.attester(client_data.hash)
        statement = {"alg": -7, "sig": sign(key, data + client_data.hash), "x5c": chain}
        return self._envelope(
            clientDataJSON=client_data, attestationObject=AttestationObject.create(form, data, statement)
        )

    def attester(self, challenge):
        key = new_key()
        name, now = x509.Name.from_rfc4514_string(PACKED_NAME), datetime.now(UTC)
        builder = x509.CertificateBuilder(
            self.maker.name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        certificate = builder.add_extension(x509.BasicConstraints(False, None), True).sign(
            self.maker.key, hashes.SHA256()
        )
        return "packed", key, [certificate.public_bytes(Encoding.DER)]


class KeystoreKey(SecurityKey):
    """A key that an Android phone, its `maker`, attests."""

    def attester(self, challenge):
        return "android-key", self.key, self.maker.certify(challenge, self.key).chain


class KeystoreSignedKey(SecurityKey):
    """A software key, for which an app signs with a Keystore key that it has named like a security key's."""

    def attester(self, challenge):
        signer = self.maker.certify(b"any", new_key(), PACKED_NAME)
        return "packed", signer.key, signer.chain


@pytest.fixture
def with_metadata(serve, root, tmp_path):
    """Starts a server that has a BLOB, in which `root` makes three models."""

    def entry(model, protection, status="FIDO_CERTIFIED"):
        statement = {"description": f"Acme {protection[-1]}", "keyProtection": protection}
        statement["attestationRootCertificates"] = [base64.b64encode(root.chain[0]).decode()]
        return {"aaguid": str(model), "metadataStatement": statement, "statusReports": [{"status": status}]}

    authority = Certified("CN=Web root")
    signer = Certified("CN=mds.example", authority, {"2.5.29.17": sequence(der(b"\x82", b"mds.example"))})
    entries = [
        entry(HARDWARE, ["hardware", "secure_element"]),
        entry(SOFTWARE, ["software"]),
        entry(COMPROMISED, ["hardware"], "USER_VERIFICATION_BYPASS"),
    ]
    header = {"x5c": [base64.b64encode(signer.chain[0]).decode()]}
    (tmp_path / "blob.jwt").write_text(signed(signer.key, header, {"no": 1, "entries": entries}))
    (tmp_path / "web.pem").write_text(authority.pem)
    trust = {"metadata_signer": {"host": "mds.example", "roots": [str(tmp_path / "web.pem")]}}

    def start(source=str(tmp_path / "blob.jwt"), attestation=None, **policy):
        return serve({"metadata": [source], "attestation": trust | (attestation or {}), "webauthn": policy})

    return start


def enrol(key):
    """The model's name and the sign-in's acr, or the reason for the refusal."""
    user = key.server.invite(uuid.uuid4().hex)
    try:
        key.register(user["token"])
    except AssertionError:
        [record] = key.server.admin("GET", f"/audit?event=credential.refused&user_id={user['id']}").json()["records"]
        return record["details"]["reason"]
    [credential] = key.server.admin("GET", f"/users/{user['id']}/credentials").json()["credentials"]
    claims = json.loads(base64.urlsafe_b64decode(key.sign_in()["id_token"].split(".")[1] + "=="))
    assert ("hwk" in claims["amr"]) == (claims["acr"] == "phrh")
    return credential.get("model"), claims["acr"]


def test_only_a_proven_hardware_model_counts_as_hardware(with_metadata, root):
    server = with_metadata()
    assert enrol(SecurityKey(server, root, HARDWARE)) == ("Acme secure_element", "phrh")
    assert enrol(SecurityKey(server, root, SOFTWARE)) == ("Acme software", "phr")
    assert enrol(SecurityKey(server, root, HARDWARE, AuthenticatorData.FLAG.BE))[1] == "phr"
    assert enrol(SecurityKey(server, Certified("CN=Forger"), HARDWARE))[1] == "phr"
    assert enrol(SecurityKey(server, root, UNLISTED)) == (None, "phr")
    assert enrol(SecurityKey(server, root, COMPROMISED)) == "model-compromised"


def test_an_android_key_is_worth_what_its_phone_proves(with_metadata, root, tmp_path):
    listed, path = AndroidPhone(root), tmp_path / "status.json"
    path.write_text(json.dumps({"entries": {f"{listed.attester.serial:x}": {"status": "REVOKED"}}}))
    server = with_metadata(attestation={"status_list": str(path)}, require_attestation=True)
    assert enrol(KeystoreKey(server, AndroidPhone(root), HARDWARE))[1] == "phrh"
    for traits in ({"security_level": 0}, {"is_locked": False}):
        assert enrol(KeystoreKey(server, AndroidPhone(root, **traits), HARDWARE))[1] == "phr"
    assert enrol(KeystoreKey(server, listed, HARDWARE)) == "untrusted-attestation"
    assert enrol(KeystoreSignedKey(server, AndroidPhone(root), HARDWARE)) == "untrusted-attestation"


@pytest.fixture
def files(tmp_path):
    """Serves the test's folder."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_android_keys_wait_for_a_missing_status_list(with_metadata, root, files):
    server = with_metadata(attestation={"status_list": f"{files}/missing.json"})
    with pytest.raises(AssertionError, match="temporarily_unavailable"):
        KeystoreKey(server, AndroidPhone(root), HARDWARE).register(server.invite("ada")["token"])
    assert enrol(SecurityKey(server, root, HARDWARE))[1] == "phrh"


def test_a_blob_is_fetched_and_outlives_its_source(with_metadata, root, files, tmp_path):
    server = with_metadata(f"{files}/blob.jwt")
    assert enrol(SecurityKey(server, root, HARDWARE)) == ("Acme secure_element", "phrh")
    (tmp_path / "blob.jwt").unlink()
    assert enrol(SecurityKey(server.restart(), root, COMPROMISED)) == "model-compromised"


def test_the_policy_is_enforced(with_metadata, root):
    server = with_metadata(allowed_models=[str(HARDWARE)], require_device_bound=True)
    assert enrol(SecurityKey(server, root, HARDWARE))[1] == "phrh"
    assert enrol(SecurityKey(server, root, SOFTWARE)) == "model-not-allowed"
    assert enrol(SecurityKey(server, root, HARDWARE, AuthenticatorData.FLAG.BE)) == "not-device-bound"


def test_a_root_alone_proves_a_key_but_not_its_hardware(serve, root, tmp_path):
    (tmp_path / "maker.pem").write_text(root.pem)
    server = serve({"webauthn": {"require_attestation": True, "roots": [str(tmp_path / "maker.pem")]}})
    assert enrol(SecurityKey(server, root, HARDWARE)) == (None, "phr")
    assert enrol(Passkey(server)) == "untrusted-attestation"


def test_attestation_is_not_asked_for_by_default(server):
    headers = {"Authorization": f"Bearer {server.invite('ada')['token']}"}
    options = server.http.post(f"{server.issuer}/webauthn/register/options", json={}, headers=headers).json()
    assert options["publicKey"].get("attestation", "none") == "none"
