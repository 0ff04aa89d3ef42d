import LatchkeyCoding
import LatchkeyCrypto

/// DPoP nonces (RFC 9449 section 9), which keep anyone who can use a key for a while from making proofs for later.
///
/// A nonce is a MAC of the minute, and is good for five more. So any node can check any other's, and none is stored.
public struct ProofNonces: Sendable {
    private static let acceptedMinutes: ClosedRange<Int64> = -5...1

    private let tag: @Sendable (_ minute: String) -> [UInt8]

    /// `secret` is 32 or more random bytes that all of your API's nodes share. A shorter one is refused.
    public init(secret: [UInt8]) throws {
        guard secret.count >= 32 else { throw MalformedInput("the secret for nonces must have 32 bytes or more") }
        tag = { Hash.sha256.hmac(("dpop nonce " + $0).bytes, key: secret) }
    }

    package init(tag: @escaping @Sendable (_ minute: String) -> [UInt8]) {
        self.tag = tag
    }

    package func current(at now: Int64) -> String { nonce(minute: now / 60) }

    package func isFresh(_ sent: String, at now: Int64) -> Bool {
        guard let minute = sent.split(atByte: ".").first.flatMap({ UInt32($0) }).map(Int64.init) else { return false }
        return Self.acceptedMinutes.contains(minute - now / 60)
            && sent.bytes.isSameSecret(as: nonce(minute: minute).bytes)
    }

    private func nonce(minute: Int64) -> String { "\(minute)." + tag(String(minute)).prefix(16).base64URL }
}
