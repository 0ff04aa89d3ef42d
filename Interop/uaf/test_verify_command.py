"""latchkey verify uaf, on the Python authenticator's messages and on other vendors'."""

import json
import subprocess

import pytest

from uaf.algorithms import PAIRS
from uaf.authenticator import Authenticator, Model
from uaf.wire import encode


@pytest.fixture
def verify(binary, tmp_path):
    def run(text, *flags, metadata=None, encoding="utf-8"):
        (tmp_path / "message").write_text(text, encoding)
        if metadata:
            (tmp_path / "metadata").write_text(json.dumps(metadata))
            flags += ("--metadata", tmp_path / "metadata")
        done = subprocess.run([binary, "verify", "uaf", tmp_path / "message", "--json", *flags], capture_output=True)
        result = json.loads(done.stdout)
        assert done.returncode == (0 if result["ok"] else 1)
        return result

    return run


@pytest.mark.parametrize(("algorithm", "encoding"), PAIRS)
def test_every_algorithm_and_key_encoding(verify, algorithm, encoding):
    model = Model("ABCD#0001", algorithm, encoding, full=bool(encoding & 1))
    device = Authenticator(model)
    result = verify(encode(device.register("params")), metadata=model.metadata())
    assert (result["reason"], result["signature"], result["key_id"]) == (None, "valid", encode(device.key_id))
    signed, key = device.sign("params"), f"--public-key={encode(device.public_key)}"
    assert verify(encode(signed), key)["signature"] == "valid"
    assert verify(encode(signed[:-1] + bytes([signed[-1] ^ 1])), key)["signature"] == "invalid"


def test_attestation_must_lead_to_the_metadatas_root(verify):
    model = Model("ABCD#0001", full=True)
    text = encode(Authenticator(model).register("params"))
    assert verify(text, metadata=Model(model.aaid, full=True).metadata())["reason"] == "unacceptable_attestation"
    assert verify(text, "--at=2001-01-01T00:00:00Z", metadata=model.metadata())["reason"] == "unacceptable_attestation"
    assert verify(text, metadata=Model("ABCD#0002").metadata())["reason"] == "unknown_aaid"
    report = {"status": "ATTESTATION_KEY_COMPROMISE", "certificate": encode(model.chain[0])}
    entry = {"metadataStatement": model.metadata(), "statusReports": [report]}
    assert verify(text, metadata=entry)["reason"] == "revoked_authenticator"
    surrogate = encode(Authenticator(Model(model.aaid)).register("params"))
    either = model.metadata() | {"attestationTypes": [0x3E07, 0x3E08]}
    assert verify(surrogate, metadata=either)["reason"] == "unacceptable_attestation"


def test_files_as_people_save_them(verify):
    text = encode(Authenticator(Model("ABCD#0001")).sign("params"))
    assert verify(f" {text[:64]}\r\n{text[64:]}\r\n", encoding="utf-16")["signature"] == "unchecked"
    for broken in ("", "[]", "{", text[:-8]):
        assert verify(broken)["reason"] == "malformed"


def test_other_vendors_messages(verify, vectors):
    files = [*vectors.glob("uaf/reg-*.json"), *vectors.glob("uaf/auth-*.json")]
    assert files
    for case in (json.loads(file.read_text()) for file in files):
        text = case.get("assertion") or json.dumps(case.get("response") or case["asmResponse"])
        flags = [f"--public-key={case['registeredPublicKey']}"] if "registeredPublicKey" in case else []
        found = verify(text, "--at=2016-09-01T00:00:00Z", *flags, metadata=case.get("metadataStatement"))
        expect = case["expect"]
        assert [found[name] for name in ("aaid", "key_id", "sign_counter", "signature", "ok")] == [
            *(expect[name] for name in ("aaid", "keyID", "signCounter")),
            {True: "valid", None: "unchecked"}[expect["signatureVerifies"]],
            expect.get("finalChallengeHashMatches", True),
        ]
