import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport
import LatchkeyVerify

/// The WebAuthn authentication ceremony, for the sign-in page and for apps alike.
struct PasskeySignIn: Sendable {
    /// Why a response is refused, for the audit trail, and what the caller is told.
    private struct Failure: Error {
        let reason: String
        var detail: String?
        var refusal = Refusal.passkeyNotAccepted
    }

    let site: Site
    let settings: WebAuthnSettings
    let decoys: DecoyCredentials
    let counters: SignatureCounters
    let failures: FailureLog
    let database: any Database

    func options(for challenge: PasskeyChallenge) async throws -> RequestOptions {
        var options = baseOptions(challenge)
        if let userID = challenge.userID {
            let credentials = try await database.read { try $0.credentials(userID: userID) }
            options.allowCredentials = credentials.passkeys.compactMap(\.descriptor)
        } else if let username = challenge.username, settings.listsCredentialsForHint {
            let credentials = try await inEvenTime {
                try await database.read { try $0.credentials(userID: $0.user(usernameKey: username)?.id ?? "") }
            }
            let real = credentials.passkeys.compactMap(\.descriptor?.id)
            // Without transports, which decoys could not imitate.
            options.allowCredentials = (real.isEmpty ? decoys.ids(for: username) : real).map {
                CredentialDescriptor(id: $0)
            }
        }
        return options
    }

    /// `client` is nil for the sign-in page.
    func verify(
        _ response: AuthenticationResponse, for challenge: PasskeyChallenge, unspent: Proof, client: Client?,
        context: ActionContext
    ) async throws -> VerifiedSignIn {
        let id = response.credentialID.base64URL
        let owned = try await database.peek { transaction in
            try unspent.requireUnspent(in: transaction)
            return try transaction.credentialWithOwner(id: id)
        }
        let passkey = owned.flatMap { PasskeyCredential($0.credential) }
        do {
            guard let owned, let passkey else { throw Failure(reason: "unknown-credential") }
            let verified = try verifySignature(of: response, by: passkey, for: challenge, client: client)
            try checkOwner(of: owned, is: challenge.expectedUser)
            var use = VerifiedSignIn.Use(of: passkey.credential, signCount: verified.signCount)
            use.isBackupEligible = verified.isBackupEligible
            use.isSoftware = verified.isBackupEligible
            try await checkCounter(of: use, answering: unspent, context: context)
            try await context.charge(.signIn, to: passkey.credential.id)
            var signIn = VerifiedSignIn(
                by: use, verifiesUser: verified.isUserVerified, clientID: client?.id, context: context)
            let origin = verified.origin
            signIn.isFromSharedOrigin = origin != site.issuer && client?.webAuthnOrigins.contains(origin) == false
            return signIn
        } catch let failure as Failure {
            await failures.record(
                .signInFailed, user: passkey?.credential.userID, client: client?.id, reason: failure.reason,
                ["method": "webauthn", "detail": failure.detail?.excerpt, "credential_id": passkey?.credential.id],
                context: context)
            throw failure.refusal
        }
    }

    private func verifySignature(
        of response: AuthenticationResponse, by passkey: PasskeyCredential, for challenge: PasskeyChallenge,
        client: Client?
    ) throws -> VerifiedAuthentication {
        var options = baseOptions(challenge)
        // A user who was named beforehand needs no user handle. That the credential is theirs is checked next.
        if !challenge.expectedUser.isAnyone {
            options.allowCredentials = [CredentialDescriptor(id: response.credentialID)]
        }
        // `SignatureCounters` judges the counter.
        let record = CredentialRecord(
            id: response.credentialID, userHandle: passkey.userHandle, publicKey: passkey.credential.publicKey,
            signCount: 0)
        do {
            return try site.relyingParty(for: client.map { [$0] } ?? []).verify(
                response, for: options, credential: record)
        } catch let error as VerificationError {
            throw Failure(reason: error.code.rawValue, detail: error.reason)
        }
    }

    private func checkCounter(of use: VerifiedSignIn.Use, answering challenge: Proof, context: ActionContext)
        async throws
    {
        do {
            try await counters.check(use, answering: challenge, context: context)
        } catch is SignatureCounters.OutOfOrder {
            throw Failure(reason: VerificationError.Code.counterRegressed.rawValue)
        } catch let error as SuspensionError {
            throw Failure(reason: "credential-suspended", refusal: error.refusal)
        }
    }

    private func checkOwner(of owned: OwnedCredential, is expected: ExpectedUser) throws {
        guard expected.owns(owned) else {
            let refusal = Refusal(400, .accessDenied, "the passkey is another user's than the one asked for")
            throw Failure(reason: "another-user", refusal: refusal)
        }
        guard !owned.isUserDisabled else {
            let refusal = Refusal(400, .accessDenied, "the account is disabled", reason: "account_disabled")
            throw Failure(reason: "user-disabled", refusal: refusal)
        }
    }

    func baseOptions(_ challenge: PasskeyChallenge) -> RequestOptions {
        var options = RequestOptions(rpID: site.relyingPartyID, challenge: challenge.challenge)
        options.userVerification = challenge.isForApproval ? .required : settings.userVerification
        options.timeoutMilliseconds = ChallengeSession.lifetime * 1000
        return options
    }
}

extension PasskeyCredential {
    var descriptor: CredentialDescriptor? {
        guard let id = try? [UInt8](base64URL: credential.id) else { return nil }
        return CredentialDescriptor(id: id, transports: details.transports ?? [])
    }
}
