import Dispatch
import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The salted hash of a PIN or password, and the wrong answers since the last right one.
struct StoredSecret: Sendable {
    private let salt: [UInt8]
    private let rounds: UInt32
    private let hash: [UInt8]
    var failures: UInt16 = 0
    var lastFailure = Date(unixSeconds: 0)

    init(_ secret: String, rounds: UInt32) async throws {
        salt = Random.bytes(16)
        self.rounds = rounds
        hash = try await Self.stretch(secret, salt: salt, rounds: rounds)
    }

    init(json: JSON.Object) throws {
        salt = try json.require("salt", .bytes)
        rounds = try json.require("rounds", .unsignedNumber)
        hash = try json.require("hash", .octets(32...32))
        failures = try json.require("failures", .unsignedNumber)
        lastFailure = try Date(unixSeconds: json.require("last_failure", .integer))
    }

    var json: JSON.Object {
        JSON.Object([
            "salt": salt.base64URL, "rounds": Int64(rounds), "hash": hash.base64URL, "failures": Int(failures),
            "last_failure": lastFailure.unixSeconds,
        ])
    }

    func matches(_ secret: String) async throws -> Bool {
        try await Self.stretch(secret, salt: salt, rounds: rounds).isSameSecret(as: hash)
    }

    /// It is slow on purpose, so it runs off the cooperative threads.
    private static func stretch(_ secret: String, salt: [UInt8], rounds: UInt32) async throws -> [UInt8] {
        try await withCheckedThrowingContinuation { continuation in
            DispatchQueue.global(qos: .userInitiated).async {
                continuation.resume(
                    with: Result {
                        try Hash.sha256.pbkdf2(secret.bytes, salt: salt, rounds: Int(clamping: rounds), byteCount: 32)
                    })
            }
        }
    }
}
