/// The UAF authentication ceremony, with or without a transaction. It knows nothing of the route that carries it.
struct UAFSignIn: Flow {
    /// Whom a challenge was meant for, if anyone.
    struct Addressee: Sendable {
        /// Known from a sign-in, an ID token or a back end's word.
        var userID: String?
        /// Only claimed. It is the hash of the username's key, so that it has one size.
        var hint: String?

        static func hint(for username: String) -> String { Username.key(username).bytes.sha256.base64URL }

        var json: JSON.Object { JSON.Object(["sub": userID, "hint": hint]) }

        func isMet(byUser id: String, usernameKey: String) -> Bool {
            userID ?? id == id && (hint == nil || hint == usernameKey.bytes.sha256.base64URL)
        }
    }

    struct Outcome: Sendable {
        let signIn: VerifiedSignIn
        /// Those that met the policy. The first is of `credential`.
        let assertions: [VerifiedUAFAssertion]
        let credential: Credential
    }

    let services: Services

    /// Only a user who is known, and not merely claimed, has their keys named.
    func request(_ challenge: UAFChallenge, for addressee: Addressee, caller: Caller, serverData: String?) async throws
        -> String
    {
        var keys: [UAFKey]?
        if let userID = addressee.userID {
            keys = try await database.read { try $0.credentials(userID: userID) }
                .filter { $0.isUAFKey(usableBy: caller) }.map { try $0.uafKey() }
        }
        return try UAFParties(services).party(for: caller.client)
            .authenticationRequest(challenge, keys: keys, serverData: serverData)
    }

    /// Throws `UAFRefusal`. A spent challenge is refused first, so that a replay is not blamed on the key.
    func verify(
        _ response: UAFResponse, for challenge: UAFChallenge, addressee: Addressee, unspent: Proof, caller: Caller,
        request: Request
    ) async throws -> Outcome {
        let owned = try await database.peek { transaction in
            try unspent.requireUnspent(in: transaction)
            return try Set(response.keyNames).compactMap { try transaction.credentialWithOwner(id: $0.credentialID) }
                .filter { $0.credential.kind == .uaf }
        }
        let credentials = owned.map(\.credential)
        let keys = try credentials.map { try $0.uafKey() }
        do {
            let assertions = try await UAFParties(services).verifying(for: caller.client, request: request) {
                try $0.verifyAuthentication(response, for: challenge, keys: keys, owner: nil)
            }
            let used = assertions.compactMap { assertion in
                credentials.first { $0.id == assertion.key.name.credentialID }
            }
            guard let first = used.first, let key = owned.first(where: { $0.credential.id == first.id }),
                addressee.isMet(byUser: first.userID, usernameKey: key.usernameKey)
            else { throw VerificationError(.uafWrongOwner, "the key is another user's than the one asked for") }
            guard used.allSatisfy({ $0.isUAFKey(usableBy: caller) }) else {
                throw VerificationError(.uafWrongOwner, "the key was enrolled by another client or app instance")
            }
            guard !key.isUserDisabled else { throw VerificationError(Self.userDisabled, "the account is disabled") }
            try request.count(.signIn, of: first.userID)
            return Outcome(
                signIn: signIn(with: Array(zip(used, assertions)), first: first, request: request),
                assertions: assertions,
                credential: first)
        } catch let error as VerificationError {
            await services.recordFailure(
                request.audit(
                    .signInFailed, user: credentials.first?.userID, client: caller.client.id,
                    [
                        "method": "uaf", "reason": error.code.rawValue, "detail": error.reason.excerpt,
                        "credential_id": credentials.first?.id,
                    ]))
            var refusal = UAFRefusal(error.code == Self.userDisabled ? .forbidden : error.uafStatus, error.reason)
            if refusal.status == .unknownKeyID {
                let unknown = response.keyNames.filter { !keys.map(\.name).contains($0) }
                refusal.newRequest = try UAFParties(services).party(for: caller.client).deregistrationRequest(unknown)
            }
            throw refusal
        }
    }

    private static let userDisabled = VerificationError.Code(rawValue: "user_disabled")

    private func signIn(with used: [(Credential, VerifiedUAFAssertion)], first: Credential, request: Request)
        -> VerifiedSignIn
    {
        let models = used.map(\.1.metadata)
        let isHardware = used.contains { $0.0.isAttestedHardware }
        // A claim of hardware that nothing proves is reported as neither.
        let facts: KeyValuePairs = [
            "pop": true, "user": true, "hwk": isHardware,
            "swk": !isHardware && models.allSatisfy(\.traits.keepsKeysInSoftware),
            "mfa": true,
        ]
        var proven = Authentication(
            userID: first.userID, credentialID: first.id, methods: facts.filter(\.value).map(\.key),
            strength: isHardware ? .hardwareProtected : .phishingResistant, time: request.now)
        proven.deviceID = first.deviceID
        return VerifiedSignIn(authentication: proven) { [proven] transaction in
            try transaction.requireStillProven(proven, orThrow: Self.overtaken)
            for (credential, assertion) in used {
                try transaction.recordUse(
                    of: credential, signCount: Int64(assertion.key.signCounter), isSynced: false, at: request.now,
                    orThrow: Self.overtaken)
            }
            try transaction.insert(
                request.audit(
                    .signedIn, user: first.userID, client: first.clientID,
                    [
                        "method": "uaf", "credential_id": first.id,
                        "outdated": used.contains(where: \.1.isOutdated) ? true : nil,
                    ]))
        }
    }

    private static let overtaken = Refusal(400, "invalid_grant", "the key was used again or removed meanwhile")
}

extension UAFSignIn.Addressee {
    init(json: JSON.Object) throws {
        try self.init(userID: json.optional("sub", .string), hint: json.optional("hint", .string))
    }
}
