"""Messages from real devices and from the WebAuthn specification, through the real binary."""

import json
import ssl
from base64 import b64decode

ML_DSA_44 = -48


def cases(vectors, name):
    found = json.loads((vectors / "attestation" / f"{name}.json").read_text())
    assert found
    return found


def assert_matches(result, case, **members):
    """Each keyword pairs a member of the output with one of the case's `expect`."""
    pairs = {"ok": "ok", "reason": "reason", **members}
    expected = {ours: case["expect"].get(theirs) for ours, theirs in pairs.items()}
    assert {ours: result.get(ours) for ours in pairs} == expected, (case["name"], result)


def test_webauthn(vectors, verdict, saved):
    paths = sorted(vectors.glob("webauthn/*/*.json"))
    assert paths
    for path in paths:
        case = json.loads(path.read_text())
        roots = [f"--root={saved(f'root{index}', pem)}" for index, pem in enumerate(case.get("roots") or [])]
        result = verdict(
            "webauthn",
            json.dumps(case["response"]),
            *roots,
            rp_id=case["rpId"],
            origin=case["origin"],
            challenge=case["challenge"],
            top_origin=case.get("topOrigin"),
            public_key=case.get("credentialPublicKey"),
            at=case.get("at"),
        )
        if case["expect"]["alg"] == ML_DSA_44:
            assert result["reason"] == "unsupported-algorithm" and "ML-DSA-44" in result["detail"]
        else:
            assert_matches(result, case, fmt="fmt", alg="alg", aaguid="aaguid", sign_count="signCount")


def test_app_attest_attestations(vectors, verdict):
    for case in cases(vectors, "apple-attestations"):
        result = verdict(
            "app-attest",
            case["attestation"],
            app_id=case["appId"],
            client_data_hash=case["clientDataHash"],
            key_id=case["keyId"],
            environment=case["environment"],
            at=case["at"],
        )
        assert_matches(result, case, counter="counter", environment="environment", os_version="osVersion")


def test_app_attest_assertions(vectors, verdict):
    for case in cases(vectors, "apple-assertions"):
        result = verdict(
            "app-attest",
            case["assertion"],
            app_id=case["appId"],
            client_data_hash=case["clientDataHash"],
            public_key=case["publicKey"],
            counter=case["previousCounter"],
            at=case["at"],
        )
        assert_matches(result, case, counter="counter", validation_category="validationCategory")


def android_flags(case):
    return {
        "challenge": case["challenge"],
        "package": case["packageName"],
        "certificate_sha256": case["signingCertificateSha256"],
        "at": case["at"],
    }


def test_android_chains(vectors, verdict, saved):
    for case in cases(vectors, "android-chains"):
        status_list = case["statusList"] and saved("status.json", json.dumps(case["statusList"]))
        pem = "".join(ssl.DER_cert_to_PEM_cert(b64decode(der)) for der in case["chain"])
        for text in (pem, json.dumps(case["chain"])):
            assert_matches(
                verdict("android-key", text, status_list=status_list, **android_flags(case)),
                case,
                security_level="securityLevel",
                verified_boot_state="verifiedBootState",
                os_patch_level="osPatchLevel",
            )
        if case["expect"]["reason"] == "boot_not_verified":
            assert verdict("android-key", pem, "--allow-unverified-boot", **android_flags(case))["ok"]


def test_it_wallet_encoding(vectors, verdict):
    for wire in cases(vectors, "io-wallet-wire"):
        (case,) = [c for c in cases(vectors, "android-chains") if c["name"] == wire["expect"]["sameChainAs"]]
        assert_matches(verdict("android-key", wire["keyAttestation"], **android_flags(case)), case)
