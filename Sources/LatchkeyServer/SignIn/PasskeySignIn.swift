/// The WebAuthn authentication ceremony, for the sign-in page and for apps alike.
struct PasskeySignIn: Flow {
    /// One answer for every failure before a good signature, so that none tells whether a credential exists.
    private static let refused = Refusal(
        400, "access_denied", "the passkey was not accepted; the audit trail has the reason")

    let services: Services

    func options(for challenge: PasskeyChallenge) async throws -> RequestOptions {
        var options = baseOptions(challenge)
        if let userID = challenge.userID {
            options.allowCredentials = try await database.read { try $0.credentials(userID: userID) }.compactMap(
                \.descriptor)
        } else if let key = challenge.usernameKey, settings.webAuthn.listsCredentialsForHint {
            let real = try await database.read { try $0.credentials(userID: $0.user(usernameKey: key)?.id ?? "") }
                .compactMap(\.descriptor?.id)
            // Without transports, which decoys could not imitate.
            options.allowCredentials = (real.isEmpty ? DecoyCredentials(services).ids(for: key) : real).map {
                CredentialDescriptor(id: $0)
            }
        }
        return options
    }

    /// `client` is nil for the sign-in page.
    func verify(
        _ response: AuthenticationResponse, for challenge: PasskeyChallenge, unspent: Proof, client: Client?,
        request: Request
    ) async throws -> VerifiedSignIn {
        let found = try await database.peek { transaction in
            try unspent.requireUnspent(in: transaction)
            return try transaction.credentialWithOwner(id: response.credentialID.base64URL).flatMap {
                $0.credential.kind == .webauthn ? $0 : nil
            }
        }
        let fail = { (refusal: Refusal, reason: String, detail: String?) async -> Refusal in
            await services.recordFailure(
                request.audit(
                    .signInFailed, user: found?.credential.userID, client: client?.id,
                    [
                        "method": "webauthn", "reason": reason, "detail": detail?.excerpt,
                        "credential_id": found?.credential.id,
                    ]))
            return refusal
        }
        guard let found else { throw await fail(Self.refused, "unknown-credential", nil) }
        let credential = found.credential
        var options = baseOptions(challenge)
        // A user who was named beforehand needs no user handle. That the credential is theirs is checked below.
        if challenge.userID != nil || challenge.usernameKey != nil {
            options.allowCredentials = [CredentialDescriptor(id: response.credentialID)]
        }
        let record = CredentialRecord(
            id: response.credentialID,
            userHandle: try credential.details.optional("user_handle", .bytes) ?? credential.userID.bytes,
            publicKey: credential.publicKey,
            signCount: UInt32(clamping: credential.signCount))
        let verified: VerifiedAuthentication
        do {
            verified = try settings.relyingParty(for: client.map { [$0] } ?? []).verify(
                response, for: options, credential: record)
        } catch let error as VerificationError {
            throw await fail(Self.refused, error.code.rawValue, error.reason)
        }
        guard challenge.userID ?? credential.userID == credential.userID,
            found.usernameKey.isSameBytes(as: challenge.usernameKey ?? found.usernameKey)
        else {
            throw await fail(
                Refusal(400, "access_denied", "the passkey is another user's than the one asked for"), "another-user",
                nil)
        }
        guard !found.isUserDisabled else {
            throw await fail(
                Refusal(400, "access_denied", "the account is disabled").adding(["reason": "account_disabled"]),
                "user-disabled", nil)
        }
        return signIn(with: credential, verified, clientID: client?.id, request: request)
    }

    private func signIn(
        with credential: Credential, _ verified: VerifiedAuthentication, clientID: String?, request: Request
    ) -> VerifiedSignIn {
        // The flag may change, as when a platform starts to sync. That locks nobody out, but the key stops counting as hardware.
        let isHardware = credential.isAttestedHardware && !verified.isBackupEligible
        let protection = isHardware ? ["hwk"] : verified.isBackupEligible ? ["swk"] : []
        let authentication = Authentication(
            userID: credential.userID, credentialID: credential.id,
            methods: ["pop", "user"] + protection + (verified.isUserVerified ? ["mfa"] : []),
            strength: isHardware ? .hardwareProtected : .phishingResistant, time: request.now)
        return VerifiedSignIn(authentication: authentication) { transaction in
            try transaction.requireStillProven(authentication, orThrow: Self.refused)
            try transaction.recordUse(
                of: credential, signCount: Int64(verified.signCount),
                isSynced: credential.isSynced || verified.isBackupEligible, at: request.now, orThrow: Self.refused)
            try transaction.insert(
                request.audit(
                    .signedIn, user: credential.userID, client: clientID,
                    ["method": "webauthn", "credential_id": credential.id]))
        }
    }

    private func baseOptions(_ challenge: PasskeyChallenge) -> RequestOptions {
        var options = RequestOptions(rpID: settings.site.relyingPartyID, challenge: challenge.challenge)
        options.userVerification = settings.webAuthn.userVerification
        options.timeoutMilliseconds = ChallengeSession.lifetime * 1000
        return options
    }
}

extension Settings {
    /// The issuer's own pages, and these clients' apps and sites. An iOS app writes the RP ID as its origin, and so
    /// does any script on that site, so it is accepted only for a client that has such an app.
    func relyingParty(for clients: [Client]) -> RelyingParty {
        let apps = clients.filter(\.isFirstParty)
        let appOrigins =
            (apps.allSatisfy { $0.iosBuilds.isEmpty } ? [] : ["https://" + site.relyingPartyID])
            + apps.flatMap(\.webAuthnOrigins)
        return RelyingParty(id: site.relyingPartyID, origins: [site.issuer] + appOrigins)
    }
}

extension Credential {
    /// Nil unless this is a WebAuthn credential.
    var descriptor: CredentialDescriptor? {
        guard kind == .webauthn, let id = try? [UInt8](base64URL: id) else { return nil }
        return CredentialDescriptor(id: id, transports: details["transports"]?.array?.compactMap(\.string) ?? [])
    }

    var isAttestedHardware: Bool { !isSynced && details["hardware"]?.bool == true }
}
