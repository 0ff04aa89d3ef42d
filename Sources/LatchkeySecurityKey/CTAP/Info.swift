import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension SecurityKey {
    /// What a key says about itself. Nothing here is attested.
    public struct Info: Sendable, Equatable {
        /// Such as `U2F_V2`, `FIDO_2_0` and `FIDO_2_1`.
        public let versions: [String]
        /// The extensions that the key knows, by their CTAP names.
        public let extensions: [String]
        /// Names the model. Zeros for a U2F key.
        public let aaguid: UUID
        /// CTAP's options. For most, absent means unsupported and false means not set up.
        public internal(set) var options: [String: Bool]
        /// Empty if the key does not say.
        public let algorithms: [COSEAlgorithm]
        /// Empty if the key does not say.
        public let transports: [String]
        /// The vendor's own number.
        public let firmwareVersion: Int64?
        /// In Unicode code points.
        public let minimumPINLength: Int
        /// Whether the key takes its PIN only to change it.
        public internal(set) var mustChangePIN: Bool
        /// The key's estimate of how many more discoverable credentials fit.
        public let remainingCredentials: Int?

        package let pinProtocols: [Int]
        let maximumMessageSize: Int
        let maximumListCount: Int
        let maximumCredentialIDLength: Int
        let maximumLargeBlobsSize: Int
        let maximumCredBlobLength: Int
        let builtInAttempts: Int

        /// Whether a PIN is set.
        public var hasPIN: Bool { offers("clientPin") }
        /// Whether the key can verify its user by itself now, as with an enrolled fingerprint.
        public var hasBuiltInVerification: Bool { offers("uv") }

        var isProtected: Bool { hasPIN || hasBuiltInVerification }
        var hasScopedTokens: Bool { offers("pinUvAuthToken") }
        var speaksCTAP2: Bool { versions.contains { $0.hasPrefix("FIDO_2") } }
        var speaksCTAP21: Bool {
            versions.contains { $0.hasPrefix("FIDO_2") && $0 != "FIDO_2_0" && $0 != "FIDO_2_1_PRE" }
        }

        func offers(_ option: String) -> Bool { options[option] == true }

        /// CTAP 2.1, section 6.4.
        init(_ reply: CBOR) throws {
            versions = try reply.field(1, \.texts)
            extensions = try reply.optionalField(2, \.texts) ?? []
            aaguid = try UUID(aaguid: reply.field(3) { $0.bytes?.count == 16 ? $0.bytes : nil })
            options = try (reply.optionalField(4, \.map) ?? [:]).reduce(into: [:]) { options, entry in
                if let name = entry.key.text { options[name] = entry.value.bool }
            }
            // Some keys send 0 for a limit that they do not state.
            let limit = { (key: CBOR) in try reply.optionalField(key, \.quantity).flatMap { $0 > 0 ? $0 : nil } }
            maximumMessageSize = try min(max(limit(5) ?? 1024, 256), HIDMessage.maximumPayloadSize - 1)
            pinProtocols = try reply.optionalField(6, \.array)?.compactMap(\.quantity) ?? []
            maximumListCount = try limit(7) ?? 1
            maximumCredentialIDLength = try limit(8) ?? 1023
            transports = try reply.optionalField(9, \.texts) ?? []
            algorithms = try (reply.optionalField(10, \.array) ?? []).compactMap { $0["alg"]?.integer }
                .map(COSEAlgorithm.init)
            maximumLargeBlobsSize = try min(limit(11) ?? 1024, LargeBlobArray.maximumSize)
            mustChangePIN = try reply.optionalField(12, \.bool) ?? false
            minimumPINLength = try limit(13) ?? 4
            firmwareVersion = try reply.optionalField(14, \.integer)
            maximumCredBlobLength = try limit(15) ?? 32
            builtInAttempts = try min(limit(17) ?? 3, 5)
            remainingCredentials = try reply.optionalField(20, \.quantity)
        }

        static func u2fOnly() throws -> Info {
            try Info([1: .array(["U2F_V2"]), 3: .bytes([UInt8](repeating: 0, count: 16)), 8: 255])
        }
    }
}
