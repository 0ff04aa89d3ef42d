import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport
import LatchkeyVerify

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The WebAuthn registration ceremony.
struct PasskeyRegistration: Sendable {
    private struct State: Sealable {
        static let purpose = "passkey registration"
        static let lifetime: Int64 = 600

        let challenge: [UInt8]
        let userID: String
        let authority: String
        let isConditional: Bool

        var json: JSON {
            JSON.Object([
                "challenge": challenge.base64URL, "sub": userID, "authority": authority, "conditional": isConditional,
            ]).json
        }

        init(for authority: EnrolmentAuthority, isConditional: Bool) {
            challenge = Random.bytes(32)
            userID = authority.user.id
            self.authority = authority.fingerprint
            self.isConditional = isConditional
        }

        init(json: JSON.Object) throws {
            challenge = try json.require("challenge", .bytes)
            userID = try json.require("sub", .string)
            authority = try json.require("authority", .string)
            isConditional = try json.optional("conditional", .bool) ?? false
        }
    }

    private static let expired = Refusal(
        400, .expiredState, "the state has expired, been used, or was made under another authority")
    private static let transports = ["usb", "nfc", "ble", "smart-card", "hybrid", "internal"]

    let site: Site
    let serviceName: String
    let settings: WebAuthnSettings
    let clients: ClientRegistry
    let gate: EnrolmentGate
    let enrolment: Enrolment
    let trustData: TrustData
    let decoys: DecoyCredentials
    let sealer: Sealer
    let failures: FailureLog
    let database: any Database

    func begin(_ request: Request) async throws -> HTTPResponse {
        let authority = try await gate.authority(of: request)
        let mediation = try request.json().optional("mediation", .string)
        guard [nil, "conditional"].contains(mediation) else {
            throw MalformedInput("\"mediation\" can only be \"conditional\"")
        }
        let state = State(for: authority, isConditional: mediation != nil)
        var options = options(for: authority.user, state: state)
        let existing = try await database.read { try $0.credentials(userID: authority.user.id) }
        options.excludeCredentials = existing.passkeys.compactMap(\.descriptor)
        return .json(JSON.Object(["state": try sealer.seal(state, at: request.now), "publicKey": options]))
    }

    func finish(_ request: Request) async throws -> HTTPResponse {
        let given = try await gate.authority(of: request)
        let body = try request.json()
        let authority = try body.optional("account_name", .string).map { try SignUps.renaming(given, to: $0) } ?? given
        guard let state = sealer.open(State.self, from: try body.require("state", .string), at: request.now),
            state.value.authority == authority.fingerprint, state.value.userID == authority.user.id
        else { throw Self.expired }
        let name = try body.optional("name", .string).map(Credentials.checkedName)
        let response = try RegistrationResponse(json: body.require("credential", .object).json)
        let verified = try await verify(
            response, state: state.value, authority: authority, context: request.context)
        var credential = record(of: verified, name: name, userID: authority.user.id, at: request.now)
        // Nobody was asked, so whether it can verify its user shows only at the first sign-in.
        if state.value.isConditional, !verified.isUserVerified { credential.hasVerifiedUser = nil }
        let once = Proof(singleUse: state.singleUse, ifReplayed: Self.expired)
        try await database.commit(answering: once, context: request.context) { [enrolment, decoys, credential] commit in
            try enrolment.add([credential], under: authority, in: commit)
            guard !decoys.contains(verified.credential.id) else { throw CredentialError.exists }
        }
        return .json(JSON.Object(["id": credential.id]), status: 201)
    }

    private func options(for user: User, state: State) -> CreationOptions {
        var options = CreationOptions(
            rpID: site.relyingPartyID, rpName: serviceName,
            user: CreationOptions.User(
                id: user.id.bytes, name: user.username, displayName: user.displayName ?? user.username),
            challenge: state.challenge)
        options.isConditional = state.isConditional
        // A client refuses to make a passkey unasked if it must verify the user.
        options.userVerification = state.isConditional ? .preferred : settings.userVerification
        options.residentKey = settings.residentKey
        options.timeoutMilliseconds = 300_000
        // Browsers may ask the user before they reveal the model, so it is asked for only when it can be checked.
        if policy.usesAttestation || trustData.isMetadataMissing { options.attestation = "direct" }
        return options
    }

    private var policy: AuthenticatorPolicy {
        var policy = settings.policy
        policy.metadata = trustData.metadata
        policy.statusList = trustData.latestStatusList
        return policy
    }

    private func verify(
        _ response: RegistrationResponse, state: State, authority: EnrolmentAuthority, context: ActionContext
    ) async throws -> VerifiedRegistration {
        // An invitation may be opened in any of the operator's apps.
        let party = site.relyingParty(
            for: clients.all.filter { authority.clientID == nil || authority.clientID == $0.id })
        let time = Date(unixSeconds: context.now)
        let options = options(for: authority.user, state: state)
        do {
            // What certificates prove is stored for good, so they are not judged without the metadata.
            if trustData.isMetadataMissing, try party.verify(response, for: options, at: time).attestation == .untrusted
            {
                try await trustData.requireMetadata()
            }
            let verified = try party.verify(response, for: options, policy: policy, at: time)
            // What cannot be backed up is no password manager's, and was not made unasked.
            if !verified.isBackupEligible, !verified.isUserVerified, settings.userVerification == .required {
                throw VerificationError(
                    .userNotVerified, "the authenticator did not verify the user with a PIN or biometrics")
            }
            // Trust is stored for good, so it does not rest on a stale list.
            if verified.attestation == .trusted, !verified.androidIssuers.isEmpty {
                try await trustData.requireUnlisted(verified.androidIssuers)
            }
            return verified
        } catch let error as VerificationError where error.code == .unavailable {
            throw Refusal.uncheckedAuthenticator
        } catch let error as VerificationError {
            await failures.record(
                .credentialRefused, user: authority.storedUserID, reason: error.code.rawValue,
                ["kind": "webauthn", "detail": error.reason.excerpt], context: context)
            throw Refusal(400, .invalidCredential, error.reason, reason: error.code.rawValue)
        }
    }

    private func record(of verified: VerifiedRegistration, name: String?, userID: String, at now: Int64) -> Credential {
        var details = PasskeyDetails()
        details.aaguid = verified.aaguid.uuidString.lowercased()
        details.format = verified.format
        details.attestation = verified.attestation.rawValue
        details.isHardwareProtected = verified.isHardwareProtected
        details.model = verified.modelName
        details.transports = Self.transports.filter(verified.transports.contains)

        let isRoaming = !verified.isBackupEligible && verified.transports.contains { ["usb", "nfc"].contains($0) }
        var credential = Credential(
            id: verified.credential.id.base64URL, userID: userID,
            name: name ?? (isRoaming ? "Security key" : "Passkey"),
            publicKey: verified.credential.publicKey, details: .passkey(details), createdAt: now)
        credential.signCount = Int64(verified.credential.signCount)
        credential.isSynced = verified.isBackupEligible
        credential.hasVerifiedUser = verified.isUserVerified
        return credential
    }
}
