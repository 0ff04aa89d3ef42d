/// The WebAuthn registration ceremony.
struct PasskeyRegistration: Flow {
    private struct State: Sealable {
        static let purpose = "passkey registration"
        static let lifetime: Int64 = 600

        let challenge: [UInt8]
        let userID: String
        let authority: String

        var json: JSON { JSON.Object(["challenge": challenge.base64URL, "sub": userID, "authority": authority]).json }

        init(for authority: EnrolmentAuthority) {
            (challenge, userID, self.authority) = (Random.bytes(32), authority.user.id, authority.fingerprint)
        }

        init(json: JSON.Object) throws {
            (challenge, userID, authority) = try (
                json.require("challenge", .bytes), json.require("sub", .string), json.require("authority", .string)
            )
        }
    }

    private static let expired = Refusal(
        400, "expired_state", "the state has expired, been used, or was made under another authority")
    private static let transports = ["usb", "nfc", "ble", "smart-card", "hybrid", "internal"]

    let services: Services

    var routes: [Route] {
        [Route("POST", "/webauthn/register/options", begin), Route("POST", "/webauthn/register", finish)]
    }

    private func begin(_ request: Request) async throws -> HTTPResponse {
        let authority = try await EnrolmentAuthority.of(request, services: services)
        _ = try request.json()
        let state = State(for: authority)
        var options = options(for: authority.user, challenge: state.challenge)
        options.excludeCredentials = try await database.read { try $0.credentials(userID: authority.user.id) }
            .compactMap(\.descriptor)
        return .json(JSON.Object(["state": try services.sealer.seal(state, at: request.now), "publicKey": options]))
    }

    private func finish(_ request: Request) async throws -> HTTPResponse {
        let authority = try await EnrolmentAuthority.of(request, services: services)
        let body = try request.json()
        guard let state = services.sealer.open(State.self, from: try body.require("state", .string), at: request.now),
            state.value.authority == authority.fingerprint, state.value.userID == authority.user.id
        else { throw Self.expired }
        let name = try body.optional("name", .string).map(Credential.checkedName)
        let response = try RegistrationResponse(json: body.require("credential", .object).json)
        let verified = try await verify(
            response, challenge: state.value.challenge, authority: authority, request: request)
        let credential = record(of: verified, name: name, userID: authority.user.id, at: request.now)
        try await database.write { transaction in
            guard try transaction.spend(state.singleUse) else { throw Self.expired }
            try authority.add(credential, request: request, in: transaction)
            guard !DecoyCredentials(services).contains(verified.credential.id) else { throw Credential.taken }
        }
        return .json(JSON.Object(["id": credential.id]), status: 201)
    }

    private func options(for user: User, challenge: [UInt8]) -> CreationOptions {
        var options = CreationOptions(
            rpID: settings.site.relyingPartyID, rpName: settings.brand.name,
            user: CreationOptions.User(
                id: user.id.bytes, name: user.username, displayName: user.displayName ?? user.username),
            challenge: challenge)
        options.userVerification = settings.webAuthn.userVerification
        options.residentKey = settings.webAuthn.residentKey
        options.timeoutMilliseconds = 300_000
        // Browsers may ask the user before they reveal the model, so it is asked for only when it can be checked.
        if policy.usesAttestation { options.attestation = "direct" }
        return options
    }

    private var policy: AuthenticatorPolicy {
        var policy = settings.webAuthn.policy
        policy.metadata = services.trustData.metadata
        policy.statusList = services.trustData.latestStatusList
        return policy
    }

    private func verify(
        _ response: RegistrationResponse, challenge: [UInt8], authority: EnrolmentAuthority, request: Request
    ) async throws -> VerifiedRegistration {
        // An invitation may be opened in any of the operator's apps.
        let party = settings.relyingParty(for: authority.client.map { [$0] } ?? settings.clients)
        do {
            let verified = try party.verify(
                response, for: options(for: authority.user, challenge: challenge), policy: policy,
                at: Date(unixSeconds: request.now))
            // Trust is stored for good, so it does not rest on a stale list.
            if verified.attestation == .trusted, ["android-key", "compound"].contains(verified.format),
                (try? services.trustData.freshStatusList()) == nil
            {
                throw Refusal.unavailable("the authenticator cannot be checked just now; try again later")
            }
            return verified
        } catch let error as VerificationError {
            await services.recordFailure(
                request.audit(
                    .credentialRefused, user: authority.isNewUser ? nil : authority.user.id,
                    ["kind": "webauthn", "reason": error.code.rawValue, "detail": error.reason.excerpt]))
            throw Refusal(400, "invalid_credential", error.reason).adding(["reason": error.code.rawValue])
        }
    }

    private func record(of verified: VerifiedRegistration, name: String?, userID: String, at now: Int64) -> Credential {
        let isRoaming = !verified.isBackupEligible && verified.transports.contains { ["usb", "nfc"].contains($0) }
        var credential = Credential(
            id: verified.credential.id.base64URL, userID: userID, kind: .webauthn,
            name: name ?? (isRoaming ? "Security key" : "Passkey"),
            publicKey: verified.credential.publicKey, createdAt: now)
        credential.signCount = Int64(verified.credential.signCount)
        credential.isSynced = verified.isBackupEligible
        credential.details = JSON.Object([
            "aaguid": verified.aaguid.uuidString.lowercased(), "format": verified.format,
            "attestation": verified.attestation.rawValue, "hardware": verified.isHardwareProtected,
            "model": verified.modelName, "transports": Self.transports.filter(verified.transports.contains),
        ])
        return credential
    }
}
