import Glibc
import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The cost of the cryptography alone, and of an assertion's whole check, in microseconds of CPU time.
enum InProcess {
    static let origin = "https://example.com"
    static let options = RequestOptions(rpID: "example.com", challenge: "challenge".bytes.sha256)

    static func assertion() throws -> AuthenticationResponse {
        try Population.assertion(of: 0, for: options, origin: origin, key: Population.key())
    }

    static func measure(for duration: Duration) throws -> JSON.Object {
        let key = try Population.key()
        let message = Random.bytes(69)
        let signature = try key.signature(of: message)
        let party = RelyingParty(id: "example.com", origins: [origin])
        let wire = try assertion().json.serialized
        let stored = CredentialRecord(
            id: Population.credentialID(0), userHandle: Population.userID(0).bytes,
            publicKey: key.publicKey.cose(algorithm: .es256).encoded, signCount: 0)
        let steps: [(name: String, run: () throws -> Void)] = [
            (
                "verify_us",
                {
                    try check(
                        key.publicKey.isValidSignature(signature, of: message, scheme: .ecdsa(.sha256)),
                        "a bad signature")
                }
            ),
            ("sign_us", { _ = try key.signature(of: message) }),
            (
                "assertion_us",
                {
                    _ = try party.verify(
                        AuthenticationResponse(json: JSON(parsing: wire)), for: options, credential: stored)
                }
            ),
        ]
        // In turns, so that a busy moment on the machine falls on all of them alike.
        var samples = steps.map { _ in [Double]() }
        let end = ContinuousClock.now + duration
        repeat {
            for (index, step) in steps.enumerated() {
                let start = clock()
                for _ in 0..<100 { try step.run() }
                samples[index].append(Double(clock() - start) / 100)
            }
        } while ContinuousClock.now < end
        return zip(steps, samples).reduce(into: JSON.Object()) { $0[$1.0.name] = .real($1.1.sorted()[$1.1.count / 2]) }
    }
}
