import LatchkeyCoding
import LatchkeyCore

/// A client's response that is well formed, and not yet verified.
///
/// Use `serverData` to find the challenge and `keyNames` to load keys, then hand all three to `UAFRelyingParty`.
public struct UAFResponse: Sendable {
    package let header: UAFHeader
    package let finalChallenge: FinalChallenge
    /// A broken assertion spoils only itself.
    package let assertions: [(envelope: UAFAssertionEnvelope, parsed: Result<UAFAssertion, any Error>)]

    /// Throws `VerificationError`. The text is the `uafResponse` member of what the client posted.
    public init(parsing text: String) throws {
        self = try VerificationError.catching(as: .malformed) {
            let message = try JSON(parsingUAF: text.utf8)
            // Some clients send the one element without its list.
            guard let json = try UAFVersion.bestElement(of: message.array ?? [message], known: UAFVersion.supported)
            else { throw VerificationError(.uafUnsupportedVersion, "the response is not of UAF 1.0, 1.1 or 1.2") }
            return try UAFResponse(json)
        }
    }

    private init(_ json: JSON.Object) throws {
        header = try UAFHeader(json: json.require("header", .object))
        guard header.operation != .deregistration else { throw MalformedInput("a deregistration has no response") }
        finalChallenge = try FinalChallenge(encoded: json.require("fcParams", .characters(1...32_768)))
        assertions = try json.require("assertions", .filledList(of: .object, atMost: 8)).map {
            let envelope = try UAFAssertionEnvelope(json: $0)
            return (envelope, Result { try UAFAssertion(decoding: envelope.assertion) })
        }
    }

    public var operation: UAFOperation { header.operation }
    /// What the request held, according to the client. Nothing signs it.
    public var serverData: String? { header.serverData }
    /// The facet that the client names.
    public var facet: UAFFacet { UAFFacet(finalChallenge.facetID) }
    /// The text whose SHA-256 hash the assertions sign.
    package var fcParams: String { finalChallenge.encoded }

    /// The keys that the assertions name.
    public var keyNames: [UAFKeyName] { assertions.compactMap { try? $0.parsed.get().key } }
}
