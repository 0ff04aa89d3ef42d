import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// Adds a client attestation and its proof of possession to requests (OAuth 2.0 Attestation-Based Client
/// Authentication, draft 10).
final class AttestedSender: Sendable {
    private static let challengeHeader = "OAuth-Client-Attestation-Challenge"

    let instance: AppInstance
    private let issuer: String
    private let time: ProviderTime
    private let log: EventLog
    private let challenge = Locked<String?>(nil)
    /// Why the last try to enrol failed. It matters only if the server turns out to need an attestation.
    private let obstacle = Locked<(any Error)?>(nil)

    init(instance: AppInstance, issuer: String, time: ProviderTime, log: EventLog) {
        self.instance = instance
        self.issuer = issuer
        self.time = time
        self.log = log
    }

    /// The attested key. Nil when this device cannot enrol, which leaves it to the server whether to go on without.
    func prepare() async throws -> (any SigningKey)? {
        do {
            try await instance.prepare()
            obstacle.withLock { $0 = nil }
        } catch  where error is PlatformAttestationError || (error as? LatchkeyError)?.code == .refused {
            guard try await instance.boundKey() == nil else { throw error }
            obstacle.withLock { $0 = error }
            log.record(LogEvent(.notAttested, error: error))
        }
        return try await instance.boundKey()
    }

    /// `key` is the request's DPoP key. A sign-in that is bound to another key than the attested one goes unattested.
    func send(key: (any SigningKey)?, _ deliver: (RequestDecoration?) async throws -> HTTPResponse) async throws
        -> HTTPResponse
    {
        guard let bound = try await instance.boundKey(), key == nil || key?.publicKey == bound.publicKey else {
            let response = try await deliver(nil)
            if Self.refusesClient(response), let obstacle = obstacle.withLock({ $0 }) { throw obstacle }
            return response
        }
        var attestation = try await instance.attestation()
        var response = try await learn(from: deliver(decoration(attestation, key: bound)))
        if response.errorName == "use_fresh_attestation" || Self.refusesClient(response) {
            // Key binding then tells whether the attestation had only aged, or the device is unknown or revoked.
            attestation = try await instance.attestation(otherThan: attestation)
            response = try await learn(from: deliver(decoration(attestation, key: bound)))
        }
        guard response.errorName == "use_attestation_challenge" else { return response }
        return try await learn(from: deliver(decoration(attestation, key: bound)))
    }

    private func decoration(_ attestation: String, key: any SigningKey) -> RequestDecoration {
        { [self] headers in
            headers["OAuth-Client-Attestation"] = attestation
            headers["OAuth-Client-Attestation-PoP"] = try await key.jwt(
                header: JSON.Object(["typ": "oauth-client-attestation-pop+jwt"]),
                claims: JSON.Object([
                    "aud": issuer, "jti": Random.token(byteCount: 16), "iat": time.ofProof,
                    "challenge": challenge.withLock { $0 },
                ]))
        }
    }

    private func learn(from response: HTTPResponse) -> HTTPResponse {
        if let next = response.headers[Self.challengeHeader] { challenge.withLock { $0 = next } }
        return response
    }

    private static func refusesClient(_ response: HTTPResponse) -> Bool {
        ["invalid_client", "invalid_client_attestation"].contains(response.errorName)
    }
}
