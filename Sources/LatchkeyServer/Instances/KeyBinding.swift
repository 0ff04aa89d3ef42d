/// Has a registered hardware key vouch for another key, and checks the device again.
struct KeyBinding: Flow {
    struct Evidence: Sendable {
        let assertion: KeyBindingAssertion
        let clientData: [UInt8]
        /// An App Attest assertion, or the chain of a new Android key.
        var attestation: KeyAttestation?
        var integrityToken: String?
    }

    private static let claimNames = [
        "iss", "sub", "aud", "exp", "iat", "nbf", "jti", "nonce", "hardware_signature", "key_attestation",
        "hardware_key_tag", "cnf", "integrity_assertion",
    ]

    let services: Services

    @Sendable func handle(_ request: Request) async throws -> HTTPResponse {
        let assertion = try KeyBindingAssertion(in: request, type: "key-binding+jwt")
        let (claims, key, thumbprint) = (assertion.claims, assertion.key, assertion.keyThumbprint)
        try claims.refuseMembers(otherThan: Self.claimNames)
        let evidence = try Evidence(
            assertion: assertion, clientData: InstanceClientData.keyBinding(nonce: assertion.nonce, key: key),
            attestation: KeyAttestation(json: claims["key_attestation"] ?? .null),
            integrityToken: claims.optional("integrity_assertion", .string))
        try assertion.verify(
            issuer: services.issuer + "/instance/" + thumbprint,
            audiences: claims.require("aud", .oneOrMoreStrings), at: request.now, services: services)
        let instance = try await prove(assertion, request: request, by: { _ in evidence }) {
            instance, isKeyVouchedFor, transaction in
            // An Android key is attested only when it is made, so any other must have been bound then.
            try VerificationError.check(
                isKeyVouchedFor || transaction.instance(boundKey: thumbprint)?.id == instance.id, .keyNotAttested,
                "the cnf key is neither the attested key nor one that this instance has bound")
            try VerificationError.check(
                transaction.bindKey(thumbprint: thumbprint, instanceID: instance.id, at: request.now),
                .alreadyRegistered, "the cnf key is bound to another instance")
        }
        let attestation = try ClientAttestation(services).issue(for: key, clientID: instance.clientID, at: request.now)
        return .json(JSON.Object(["client_attestation": attestation]))
    }

    /// Checks the nonce, the instance and its evidence, and commits them together with `effect`.
    func prove(
        _ assertion: KeyBindingAssertion, request: Request, by evidence: (AppInstance) throws -> Evidence,
        effect: @escaping @Sendable (AppInstance, _ isKeyVouchedFor: Bool, Transaction) throws -> Void
    ) async throws -> AppInstance {
        let attempt = try InstanceAttempt(nonce: assertion.nonce, request: request, services: services)
        let found = try await database.peek { transaction in
            try attempt.requireUnspentNonce(in: transaction)
            return try transaction.instance(tag: assertion.tag).map {
                try ($0, transaction.isLive(deviceID: $0.deviceID), transaction.certificateSerials(instanceID: $0.id))
            }
        }
        guard let (instance, isLive, serials) = found else {
            throw VerificationError(.instanceUnknown, "no app instance has this hardware_key_tag")
        }
        do {
            guard isLive else { throw VerificationError.instanceRevoked }
            try await requireUnlisted(serials, of: instance, at: request.now)
            let proof = try await InstanceProof(evidence(instance), of: instance, attempt: attempt)
            try await database.write { transaction in
                try attempt.concludeBinding(for: instance, in: transaction)
                try transaction.requireLive(instance)
                if let counter = proof.counter {
                    try VerificationError.check(
                        transaction.advanceCounter(to: counter, instanceID: instance.id), .counterNotIncreased,
                        "a later assertion has arrived first")
                }
                try effect(instance, proof.isKeyVouchedFor, transaction)
                try proof.findings.store(for: instance, in: transaction)
                try transaction.markSeen(deviceID: instance.deviceID, at: request.now)
                // A device that is nobody's earns no lasting record.
                guard try !transaction.userIDs(deviceID: instance.deviceID).isEmpty else { return }
                try transaction.insert(
                    request.audit(.keyBound, client: instance.clientID, ["device_id": instance.deviceID]))
            }
            await proof.findings.report(for: instance, attempt: attempt)
            return instance
        } catch {
            throw InstanceFailure(error, clientID: instance.clientID, deviceID: instance.deviceID) ?? error
        }
    }

    /// The upkeep would find a listed certificate within a minute. This does not wait for it.
    private func requireUnlisted(_ serials: [String], of instance: AppInstance, at now: Int64) async throws {
        guard (try? services.trustData.latestStatusList.check(serials: serials)) == nil else { return }
        try await database.write {
            try $0.revoke(deviceID: instance.deviceID, for: nil, by: .statusList, at: now, request: nil)
        }
        throw VerificationError.instanceRevoked
    }
}

extension VerificationError {
    fileprivate static let instanceRevoked = Self(.instanceRevoked, "the app instance has been revoked")
}

extension Transaction {
    fileprivate func requireLive(_ instance: AppInstance) throws {
        guard try isLive(deviceID: instance.deviceID) else { throw VerificationError.instanceRevoked }
    }
}
