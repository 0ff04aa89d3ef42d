import LatchkeyCoding
import LatchkeyCore

/// A reader of outside bytes, and what must hold of it whatever those are.
struct FuzzTarget: Sendable {
    static let all: [FuzzTarget] = [
        .json, .cbor, .der, .tlv, .base64, .pem, .form, .text, .shortcuts,
        .uri, .redirectURI, .cookie, .ipAddress, .providerReply,
        .cose, .jwk, .jwt, .jwtClaims, .jwe,
        .certificate, .androidKey, .appAttest, .metadata,
        .authenticatorData, .attestationObject, .webAuthnJSON, .tpm,
        .uafAssertion, .uafRequest, .uafResponse, .xCallback,
        .ctapHID, .iso7816, .ctapReplies, .softwareKey,
        .playIntegrity, .keyAttestation, .storedBLOB, .facetList, .phoneMessages, .uafReplies, .accessory, .largeBlobs,
        .settings, .databaseURL, .request, .ownTokens, .discovery, .loopback,
        .textStream, .csv, .userFile,
    ]

    let name: String
    /// Inputs that the reader accepts.
    let seeds: @Sendable () async throws -> [[UInt8]]
    /// More inputs to start from, where other people's vectors are at hand.
    let published: @Sendable () throws -> [[UInt8]]
    /// Returns whether the reader accepted the input, and throws if a property is broken.
    let check: @Sendable ([UInt8]) async throws -> Bool

    init(
        _ name: String, seeds: @escaping @Sendable () async throws -> [[UInt8]],
        published: @escaping @Sendable () throws -> [[UInt8]] = { [] },
        check: @escaping @Sendable ([UInt8]) async throws -> Bool
    ) {
        (self.name, self.seeds, self.published, self.check) = (name, seeds, published, check)
    }
}

struct BrokenProperty: Error, CustomStringConvertible {
    let description: String
}

func hold(_ condition: Bool, _ property: String) throws {
    guard condition else { throw BrokenProperty(description: "it does not hold that \(property)") }
}

/// Nil when the reader refuses with the kind of error that it promises. Any other kind is a fault.
func accepted<Value>(else refusal: any Error.Type = MalformedInput.self, _ read: () throws -> Value) throws -> Value? {
    do { return try read() } catch  where type(of: error) == refusal { return nil }
}

func awaitAccepted<Value>(else refusal: any Error.Type, _ read: () async throws -> Value) async throws -> Value? {
    do { return try await read() } catch  where type(of: error) == refusal { return nil }
}

extension [UInt8] {
    /// Separates the parts of an input that stands for several messages. Unlike a length, it survives an insertion.
    private static let divider: [UInt8] = [0xFE, 0x7C, 0x7C, 0xFE]

    init(parts: [[UInt8]]) { self.init(parts.joined(separator: Self.divider)) }

    var parts: [[UInt8]] { split(separator: Self.divider, omittingEmptySubsequences: false).map { Array($0) } }

    func part(_ index: Int) -> [UInt8] { parts.dropFirst(index).first ?? [] }

    var asText: String { String(decoding: self, as: UTF8.self) }

    func includes(_ run: [UInt8]) -> Bool { run.isEmpty || firstRange(of: run) != nil }
}
