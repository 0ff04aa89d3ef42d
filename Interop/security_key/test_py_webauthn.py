"""py_webauthn verifies what our client produces."""

import pytest

from security_key.relying_party import register, sign_in


@pytest.mark.parametrize(
    ("model", "passkey", "algorithm", "attestation", "expected_format"),
    [
        ("ctap2.1", True, -7, "direct", "packed"),
        ("ctap2.1", True, -8, "direct", "packed"),
        ("ctap2.1", True, -257, "direct", "packed"),
        ("ctap2.1", False, -7, "none", "none"),
        ("ctap2.0", True, -7, "none", "none"),
        ("ctap2.0", False, -8, "direct", "packed"),
        ("u2f", False, -7, "direct", "fido-u2f"),
        ("u2f", False, -7, "none", "none"),
    ],
)
def test_registration_and_sign_in(emulate, key_command, model, passkey, algorithm, attestation, expected_format):
    key = key_command(f"udp:{emulate(model)}")
    made = register(key, passkey=passkey, algorithm=algorithm, attestation=attestation)
    assert made.fmt == expected_format
    sign_in(key, made, passkey=passkey)


def test_choice_of_account(key):
    ada, grace = register(key, "ada"), register(key, "grace")
    sign_in(key, ada, "--user", "ada")
    sign_in(key, ada, typed="2\n")
    sign_in(key, grace, typed="1\n")
    for typed in ("", "0\n", "3\n"):
        assert (
            "no account was chosen"
            in key.ceremony("get", '{"challenge": "AQ"}', pin="123456", typed=typed, status=1).stderr
        )
