import LatchkeyIdentity

// How the rules about users, credentials and devices are worded in JSON. UAF and the phone protocol start from these.

extension UserError: RefusalConvertible {
    var refusal: Refusal {
        switch self {
        case .notFound: .notFound("there is no such user")
        case .usernameTaken: Refusal(409, .usernameTaken, "another user has this username")
        case .externalIDTaken: Refusal(409, .externalIDTaken, "another user has this external ID")
        case .ownAccount:
            Refusal(409, .ownAccount, "you cannot do this to your own account; ask another admin, or use the CLI")
        }
    }
}

extension CredentialError: RefusalConvertible {
    var refusal: Refusal {
        switch self {
        case .notFound: .notFound("the user has no such credential")
        case .exists: Refusal(409, .credentialExists, "this credential is registered already")
        case .lastCredential:
            Refusal(409, .lastCredential, "that would remove the account's last credential; send confirm=last to do so")
        }
    }
}

extension DeviceError: RefusalConvertible {
    var refusal: Refusal {
        switch self {
        case .notFound: .notFound("there is no such device")
        case .unknownPhone: Refusal(401, .unknownDevice, "this device key has never enrolled")
        case .revoked: Refusal(401, .deviceRevoked, "the device has been revoked; enrol with a new key")
        case .attestationRequired: Refusal(403, .attestationRequired, "only an attested app may do this")
        case .tooNew(let seconds):
            Refusal(403, .deviceTooNew, "the device was enrolled too recently to approve")
                .adding(["retry_after": seconds])
        }
    }
}

extension EnrolmentError: RefusalConvertible {
    var refusal: Refusal {
        switch self {
        case .invitationUnknown: .invalidAuthority("unknown", "the invitation is not known")
        case .invitationUsed: .invalidAuthority("used", "the invitation has been used already")
        case .invitationCancelled: .invalidAuthority("cancelled", "the invitation has been cancelled")
        case .invitationExpired: .invalidAuthority("expired", "the invitation has expired")
        case .invitationForAnotherApp: Refusal(403, .unauthorizedClient, "the invitation is for another app")
        case .codeRequired: .invalidAuthority("code_required", "the invitation needs the code that came separately")
        case .wrongCode(let left):
            Refusal.invalidAuthority("wrong_code", "the code is wrong").adding(["attempts_left": left])
        case .signUpFinished: .invalidAuthority("used", "the sign-up has been finished already")
        case .voucherUsed: .invalidAuthority("used", "the JWT has been used already")
        case .accountDisabled: .invalidAuthority("disabled", "the account is disabled")
        case .deviceRevoked: .invalidAuthority("device_revoked", "the device has been revoked")
        case .tooManyCredentials:
            Refusal(
                409, .tooManyCredentials, "the account has \(Credentials.maximumPerUser) credentials; remove one first")
        case .tooManyDevices:
            Refusal(409, .tooManyDevices, "the account has as many devices as it may have; revoke one first")
        case .canOnlyAdd: Refusal(403, .accessDenied, "a recovery code allows only the adding of a credential")
        }
    }
}

extension InvitationError: RefusalConvertible {
    var refusal: Refusal {
        switch self {
        case .notFound: .notFound("the user has no such invitation")
        case .alreadyUsed: Refusal(409, .alreadyUsed, "the invitation has been used already")
        case .userDisabled: Refusal(409, .userDisabled, "the user is disabled; enable them first")
        }
    }
}

extension VoucherError: RefusalConvertible {
    var refusal: Refusal {
        switch self {
        case .unknownSubject:
            Refusal(403, .unknownUser, "no user has this subject, and the issuer's create_users is off")
        case .usernameTaken:
            Refusal(409, .usernameTaken, "another user has this username; send another as preferred_username")
        }
    }
}

extension RecoveryCodes.WrongCode: RefusalConvertible {
    var refusal: Refusal { Refusal(400, .invalidCode, "the recovery code is wrong, or has been used") }
}

extension ImportError: RefusalConvertible {
    var refusal: Refusal {
        switch self {
        case .notFound: .notFound("there is no such import, or it has expired")
        case .finished: Refusal(409, .importFinished, "the import has been committed")
        case .hasFaults: Refusal(409, .importFaulty, "some entries were refused; start again")
        case .incomplete(let arrived, let expected):
            Refusal(409, .importIncomplete, "\(arrived) entries have arrived, and not \(expected)")
        case .conflict(let lines):
            Refusal(
                409, .importConflict,
                "a username, external ID or credential has been taken meanwhile, on line "
                    + lines.map(String.init).joined(separator: ", "))
        }
    }
}
