import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// The server's side of FIDO UAF 1.0 to 1.2. It builds requests and verifies responses, and keeps no state.
///
///     let party = UAFRelyingParty(appID: "https://example.com/facets", facets: [.iOS(bundleID: "com.example.app")])
///     let challenge = UAFChallenge.authentication()
///     let request = try party.authenticationRequest(challenge, serverData: seal(challenge.serialized))
///     // When the client answers:
///     let response = try UAFResponse(parsing: text)
///     let verified = try party.verifyAuthentication(
///         response, for: spend(response.serverData), keys: await load(response.keyNames), owner: nil)
public struct UAFRelyingParty: Sendable {
    /// Keys are scoped to it, so changing it orphans them. Empty confines each key to the facet that made it.
    public let appID: String
    /// The apps and web origins that may use the AppID.
    public var facets: [UAFFacet]
    /// It starts as any one of the models that have metadata.
    public var policy: UAFPolicy
    /// The versions that requests are written in, and responses accepted in.
    public var versions = UAFVersion.supported
    /// The DER certificates under which clients reach this server. With none, no channel binding can be compared.
    public var serverCertificates: [[UInt8]] = [] {
        didSet { channelBindings = serverCertificates.map(UAFChannelBinding.init(serverCertificate:)) }
    }
    /// Whether a response must name one of `serverCertificates`. One that names another is always refused.
    public var requiresChannelBinding = false
    /// Held against the chains of the Android key attestation extension.
    public var androidStatusList = AndroidStatusList()

    private let models: [AAID: UAFMetadata]
    private var channelBindings: [UAFChannelBinding] = []

    /// Of two statements for one AAID the later holds, though a revocation in either does.
    public init(appID: String, facets: [UAFFacet], metadata: [UAFMetadata] = UAFMetadata.builtIn) {
        self.appID = appID
        self.facets = facets
        models = Dictionary(metadata.map { ($0.traits.aaid, $0) }) { earlier, later in
            var later = later
            later.isRevoked = later.isRevoked || earlier.isRevoked
            later.reports += earlier.reports
            return later
        }
        policy = UAFPolicy(accepting: Self.aaids(of: models.values.filter { !$0.isRevoked }))
    }

    package func metadata(for aaid: AAID) -> UAFMetadata? { models[aaid] }

    /// The body to serve at the AppID, as `application/fido.trusted-apps+json`. It lists every version.
    public var trustedFacetList: JSON {
        let entries = versions.sorted().map { JSON.Object(["version": $0, "ids": facets.map(\.description)]) }
        return JSON.Object(["trustedFacets": entries]).json
    }

    var revokedModels: [AAID] { Self.aaids(of: models.values.filter(\.isRevoked)) }

    var asksForAndroidKeyAttestation: Bool { models.values.contains { !$0.androidRoots.isEmpty } }

    private static func aaids(of models: [UAFMetadata]) -> [AAID] {
        models.map(\.traits.aaid).sorted { $0.canonical < $1.canonical }
    }

    /// Runs the steps that both ceremonies share, and `verify` on each assertion that passes them.
    ///
    /// An assertion that fails is skipped. The result is those that meet the policy's best alternative.
    func verifyAssertions(
        of response: UAFResponse, for challenge: UAFChallenge, as operation: UAFOperation,
        _ verify: (UAFAssertion, UAFAssertionEnvelope, UAFMetadata) throws -> VerifiedUAFAssertion
    ) throws -> [VerifiedUAFAssertion] {
        try checkMessage(response, for: challenge, as: operation)
        var verified: [VerifiedUAFAssertion] = []
        var firstFailure: (any Error)?
        for (envelope, parsed) in response.assertions {
            do {
                let result = try VerificationError.catching(as: .malformed) {
                    let assertion = try parsed.get()
                    return try verify(assertion, envelope, checkAssertion(assertion, in: envelope, of: response))
                }
                // Nothing shows that two assertions of one model came from two authenticators.
                if !verified.contains(where: { $0.key.name.aaid == result.key.name.aaid }) { verified.append(result) }
            } catch {
                firstFailure = firstFailure ?? error
            }
        }
        let candidates = verified.map(\.candidate)
        for alternative in policy.accepted {
            if let chosen = policy.assignment(of: candidates, to: alternative) { return chosen.map { verified[$0] } }
        }
        throw firstFailure ?? VerificationError(.uafPolicy, "the policy does not accept this authenticator")
    }

    /// A failure here refuses the whole message.
    private func checkMessage(_ response: UAFResponse, for challenge: UAFChallenge, as operation: UAFOperation) throws {
        let (header, signed) = (response.header, response.finalChallenge)
        try check(versions.contains(header.version), .uafUnsupportedVersion, "UAF \(header.version) is not accepted")
        try check(
            header.operation == operation && challenge.operation == operation, .uafWrongChallenge,
            "the challenge was given for another operation")
        try check(
            (try? [UInt8](anyBase64: signed.challenge))?.isSameSecret(as: challenge.value) == true, .uafWrongChallenge,
            "the response answers another challenge")
        let expected = appID.isEmpty ? signed.facetID : appID
        try check(
            signed.appID.isSameBytes(as: expected) && ["", expected].containsSameBytes(as: header.appID ?? ""),
            .uafWrongAppID, "the response is for another AppID than \(expected.quoted)")
        try check(
            facets.contains(response.facet), .uafUntrustedFacet, "the facet \(signed.facetID.quoted) is not trusted")
        try checkChannelBinding(signed.channelBinding)
        try checkExtensions(header.extensions, of: operation, else: .uafClientExtension)
    }

    private func checkChannelBinding(_ seen: UAFChannelBinding) throws {
        guard seen.serverEndPoint != nil || seen.tlsServerCertificate != nil, !channelBindings.isEmpty else {
            return try check(!requiresChannelBinding, .uafChannelBinding, "the response has no usable channel binding")
        }
        func agree(_ claimed: String?, _ ours: String?) -> Bool {
            claimed.map { (try? [UInt8](anyBase64: $0))?.base64URL ?? "" == ours } ?? true
        }
        let isOurs = channelBindings.contains {
            agree(seen.serverEndPoint, $0.serverEndPoint) && agree(seen.tlsServerCertificate, $0.tlsServerCertificate)
        }
        try check(isOurs, .uafChannelBinding, "the client was connected to a server with another certificate")
    }

    private func checkAssertion(_ assertion: UAFAssertion, in envelope: UAFAssertionEnvelope, of response: UAFResponse)
        throws -> UAFMetadata
    {
        try check(
            (assertion.newKey != nil) == (response.operation == .registration), .malformed,
            "the assertion is of another operation than its message")
        guard let metadata = models[assertion.key.aaid] else {
            throw VerificationError(.uafUnknownAAID, "there is no metadata for the AAID \(assertion.key.aaid)")
        }
        try check(
            [envelope.scheme, metadata.traits.assertionScheme].allSatisfy { $0.isSameBytes(as: UAFTraits.tlvScheme) },
            .uafPolicy, "the assertion's scheme and its metadata's must both be UAFV1TLV")
        try metadata.checkModel(of: assertion)
        try assertion.checkHash(of: response.finalChallenge)
        try checkExtensions(envelope.extensions, of: response.operation, else: .uafClientExtension)
        try checkExtensions(assertion.extensions, of: response.operation, else: .uafAuthenticatorExtension)
        return metadata
    }

    private func checkExtensions(_ all: [UAFExtension], of operation: UAFOperation, else code: VerificationError.Code)
        throws
    {
        let known = operation == .registration ? [UAFExtension.androidKeyAttestation] : []
        guard let unknown = all.firstCritical(notIn: known) else { return }
        throw VerificationError(code, "the critical extension \(unknown.id.quoted) is not known")
    }
}
