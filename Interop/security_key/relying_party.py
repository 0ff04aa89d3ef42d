"""py_webauthn as the relying party for `latchkey key create` and `key get`."""

from typing import Any

import webauthn
from webauthn.helpers.cose import COSEAlgorithmIdentifier
from webauthn.helpers.structs import (
    AttestationConveyancePreference,
    AuthenticatorSelectionCriteria,
    PublicKeyCredentialDescriptor,
    ResidentKeyRequirement,
    UserVerificationRequirement,
)
from webauthn.registration.verify_registration_response import VerifiedRegistration

PIN = "123456"
RP_ID = "example.com"
ORIGIN = "https://example.com"


def verification(passkey: bool) -> UserVerificationRequirement:
    return UserVerificationRequirement("required" if passkey else "discouraged")


def register(
    key: Any, name: str = "ada", passkey: bool = True, algorithm: int = -7, attestation: str = "direct"
) -> VerifiedRegistration:
    algorithms = [COSEAlgorithmIdentifier(algorithm)]
    options = webauthn.generate_registration_options(
        rp_id=RP_ID,
        rp_name="Example",
        user_name=name,
        attestation=AttestationConveyancePreference(attestation),
        supported_pub_key_algs=algorithms,
        authenticator_selection=AuthenticatorSelectionCriteria(
            resident_key=ResidentKeyRequirement("required" if passkey else "discouraged"),
            user_verification=verification(passkey),
        ),
    )
    return webauthn.verify_registration_response(
        credential=key.ceremony("create", webauthn.options_to_json(options), pin=PIN).stdout,
        expected_challenge=options.challenge,
        expected_rp_id=RP_ID,
        expected_origin=ORIGIN,
        require_user_verification=passkey,
        supported_pub_key_algs=algorithms,
    )


def sign_in(key: Any, made: VerifiedRegistration, *arguments: str, passkey: bool = True, typed: str = "") -> None:
    """Raises unless the key answers with that credential."""
    listed = [bytes([number]) * 64 for number in range(20)] + [made.credential_id]
    options = webauthn.generate_authentication_options(
        rp_id=RP_ID,
        user_verification=verification(passkey),
        allow_credentials=[] if passkey else [PublicKeyCredentialDescriptor(id=each) for each in listed],
    )
    webauthn.verify_authentication_response(
        credential=key.ceremony("get", webauthn.options_to_json(options), *arguments, pin=PIN, typed=typed).stdout,
        expected_challenge=options.challenge,
        expected_rp_id=RP_ID,
        expected_origin=ORIGIN,
        credential_public_key=made.credential_public_key,
        credential_current_sign_count=made.sign_count,
        require_user_verification=passkey,
    )
