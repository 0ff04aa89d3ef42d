import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// What can be told of a captured UAF response without its server: no challenge, facet, policy or counter is checked.
package struct UAFInspection: Sendable {
    package enum Signature: String, Sendable {
        case valid, invalid, unchecked
    }

    package let assertion: UAFAssertion
    package let finalChallenge: FinalChallenge?
    package private(set) var signature = Signature.unchecked
    /// The first check that failed.
    package private(set) var failure: VerificationError?

    /// One for each assertion. The text is a response, a `SendUAFResponse`, a `UAFMessage`, an ASM's response, or a
    /// bare assertion in base64. Throws `VerificationError` when it is none of those.
    package static func all(in text: String, publicKey: [UInt8]?, metadata: [UAFMetadata]?, at time: Date) throws
        -> [UAFInspection]
    {
        try VerificationError.catching(as: .malformed) {
            let (assertions, finalChallenge) = try contents(of: text.trimmed)
            return assertions.map {
                UAFInspection($0, finalChallenge, publicKey: publicKey, metadata: metadata, at: time)
            }
        }
    }

    private static func contents(of text: String) throws -> ([UAFAssertion], FinalChallenge?) {
        let json = "[{\"".contains(text.first ?? " ") ? try JSON(parsing: text.utf8) : .string(text)
        if let bare = ((json["responseData"] ?? json)["assertion"] ?? json).string {
            return ([try UAFAssertion(decoding: [UInt8](anyBase64: bare))], nil)
        }
        let response = try UAFResponse(parsing: (json["uafResponse"] ?? json["uafProtocolMessage"])?.string ?? text)
        return (try response.assertions.map { try $0.parsed.get() }, response.finalChallenge)
    }

    private init(
        _ assertion: UAFAssertion, _ finalChallenge: FinalChallenge?, publicKey: [UInt8]?, metadata: [UAFMetadata]?,
        at time: Date
    ) {
        self.assertion = assertion
        self.finalChallenge = finalChallenge
        do {
            let given = try publicKey.map { try assertion.knownAlgorithm().publicKey(inAnyEncoding: $0) }
            if let key = assertion.newKey == nil ? given : try assertion.attestationKey() {
                signature = .invalid
                try assertion.checkSignature(by: key)
                signature = .valid
            }
            if assertion.newKey != nil {
                let registered = try assertion.registeredKey()
                if let given {
                    try check(given == registered, .uafUnacceptableKey, "the new key is not the one given")
                }
            }
            try finalChallenge.map(assertion.checkHash)
            try metadata.map { try checkModel(among: $0, at: time) }
        } catch {
            failure = error as? VerificationError ?? VerificationError(.malformed, "\(error)")
        }
    }

    private func checkModel(among metadata: [UAFMetadata], at time: Date) throws {
        guard let model = metadata.last(where: { $0.traits.aaid == assertion.key.aaid }) else {
            throw VerificationError(.uafUnknownAAID, "the metadata is not for the AAID \(assertion.key.aaid)")
        }
        try model.checkModel(of: assertion)
        try assertion.newKey.map { try model.checkOrigin(of: $0, at: time) }
    }
}

extension UAFAlgorithm {
    /// DER is tried first: the raw RSA form would take any long enough bytes for a key.
    fileprivate func publicKey(inAnyEncoding bytes: [UInt8]) throws -> PublicKey {
        for encoding: UInt16 in [0x101, 0x103, 0x100, 0x102] {
            if let key = try? publicKey(bytes, encoding: encoding) { return key }
        }
        throw VerificationError(.uafUnacceptableKey, "the public key given is not one for the assertion's algorithm")
    }
}
