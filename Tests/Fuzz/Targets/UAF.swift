import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify

@testable import LatchkeyUAF

extension FuzzTarget {
    static let uafAssertion = Self("uaf-assertion") {
        try UAFSeeds.operations.map(UAFSeeds.assertion)
    } published: {
        try Published.bytes(["assertion"], in: ["uaf"])
    } check: { input in
        guard let assertion = try accepted({ try UAFAssertion(decoding: input) }) else { return false }
        try hold(input.dropFirst(4).starts(with: assertion.signedBytes), "the signed block is the one that arrived")
        let believed = [assertion.key.keyID, assertion.finalChallengeHash, assertion.newKey?.bytes ?? []]
        try hold(believed.allSatisfy(assertion.signedBytes.includes), "what is believed lies in the signed block")
        _ = try accepted(else: VerificationError.self) { try assertion.attestationKey() }
        return try UAFSeeds.verifies(
            UAFSeeds.response(assertion.newKey == nil ? .authentication : .registration, input))
    }

    static let uafResponse = Self("uaf-response") {
        try UAFSeeds.operations.map { try UAFSeeds.response($0, UAFSeeds.assertion($0)).bytes }
    } published: {
        try Published.values(["response"], in: ["uaf"]).map(\.serialized)
    } check: { input in
        try UAFSeeds.verifies(input.asText)
    }

    static let uafRequest = Self("uaf-request") {
        try UAFSeeds.requests().map(\.bytes)
    } published: {
        try Published.values(["request"], in: ["uaf"]).map(\.serialized)
    } check: { input in
        guard let request = try accepted({ try UAFRequest(message: input.asText) }) ?? nil else { return false }
        try hold(UAFRequest(message: [request].jsonText)?.json == request.json, "what is written is read back")
        switch request.body {
        case .registration(_, _, let policy), .authentication(_, _, let policy): try checkMatching(policy)
        case .deregistration: break
        }
        return true
    }

    static let xCallback = Self("x-callback") {
        let requester = XCallbackRequester(scheme: "com.example", responders: [])
        let calls = try UAFSeeds.requests().map {
            UAFCall.operation(UAFMessage($0), channelBinding: UAFChannelBinding())
        }
        return try (calls + [.discover]).map { try requester.url(for: $0).bytes }
    } check: { input in
        guard let url = try accepted({ try XCallbackURL(parsing: input.asText) }) else { return false }
        let again = try XCallbackURL(parsing: url.text)
        try hold(again.type == url.type && again.fields == url.fields, "what is written is read back")
        let answer = try await awaitAccepted(else: UAFError.self) {
            try await XCallbackResponder(client: UAFSeeds.client).reply(
                to: input.asText, sourceApplication: "com.example")
        }
        guard let text = answer ?? nil else { return false }
        try hold(!["http:", "https:"].contains(where: text.lowercased().hasPrefix), "no answer goes to a web server")
        let reply = try XCallbackURL(parsing: text).fields
        try hold(reply["state"] == url.fields["state"], "the answer repeats the state")
        let sealed = try JSON.Object(parsing: [UInt8](base64URL: reply.require("json")))
        let result = try JSON(parsing: JWEDirect.open(sealed, key: [UInt8](anyBase64: url.fields.require("key"))))
        try hold(result["errorCode"] != nil, "the answer opens with the caller's key")
        return true
    }

    /// Holds the search for an assignment against trying every one.
    private static func checkMatching(_ policy: UAFPolicy) throws {
        let candidates = UAFMetadata.builtIn.prefix(4).map { MatchCriteria.Candidate($0.traits, keyIDs: [[9]]) }
        func canMeet(_ criteria: ArraySlice<MatchCriteria>, among free: [Int]) -> Bool {
            guard let first = criteria.first else { return true }
            return free.contains { index in
                first.matches(candidates[index]) && canMeet(criteria.dropFirst(), among: free.filter { $0 != index })
            }
        }
        let allowed = candidates.indices.filter { !policy.rulesOut(candidates[$0]) }
        for alternative in policy.accepted {
            let isMet = policy.assignment(of: candidates, to: alternative) != nil
            try hold(isMet == canMeet(alternative[...], among: allowed), "a policy is met if any assignment meets it")
        }
    }
}

/// One key's registration and authentication.
enum UAFSeeds {
    private struct NoNetwork: HTTPTransport {
        func send(_: HTTPRequest) async throws -> HTTPResponse { throw TransportError(.unreachable, "no network") }
    }

    static let operations = [UAFOperation.registration, .authentication]
    static let facet = UAFFacet.iOS(bundleID: "com.example")
    static let client: UAFClient = {
        let store = MemoryStateStore()
        // Its prompts all cancel, so it never stores anything.
        let pin = AppSecretAuthenticator(.pin, keys: SoftwareKeyStore(store: store), store: store)
        return UAFClient(authenticators: [pin], store: store, transport: NoNetwork(), prompts: UAFPrompts())
    }()

    private static let party = UAFRelyingParty(appID: "", facets: [facet])
    private static let name = UAFKeyName(aaid: BuiltInUAFModel.pin.traits(isHardwareBacked: false).aaid, keyID: [9])
    private static let finalChallenge = FinalChallenge(
        appID: facet.description, challenge: Cast.challenge.base64URL, facetID: facet.description,
        channelBinding: UAFChannelBinding())

    static func requests() throws -> [String] {
        var party = party
        party.versions = [UAFVersion(1, 1)]
        let both = #"{"accepted":[[{"aaid":["4C4B#0001","4C4B#0002"]},{"aaid":["4C4B#0001"],"attachmentHint":1}]]}"#
        let registration = try party.registrationRequest(
            .registration(), username: "a", existingKeys: [], serverData: "x")
        party.policy = try UAFPolicy(json: JSON.Object(parsing: both.utf8))
        return try [
            registration, party.deregistrationRequest([name]),
            party.authenticationRequest(.confirmation(of: [UAFTransaction(text: "Pay")]), serverData: nil),
        ]
    }

    static func assertion(_ operation: UAFOperation) throws -> [UInt8] {
        let block = try signedBlock(operation)
        let signature = try TLV(UAFTag.signature, Cast.shared.key.signature(of: block.encoded))
        guard operation == .registration else {
            return try TLV(UAFTag.authentication, children: [block, signature]).encoded
        }
        let attestation = try TLV(UAFTraits.surrogateAttestation, children: [signature])
        return try TLV(UAFTag.registration, children: [block, attestation]).encoded
    }

    static func response(_ operation: UAFOperation, _ assertion: [UInt8]) -> String {
        let header = UAFHeader(version: UAFVersion(1, 1), operation: operation, appID: nil, serverData: "x")
        let assertions = [UAFAssertionEnvelope(assertion: assertion)]
        return [JSON.Object(["header": header, "fcParams": finalChallenge.encoded, "assertions": assertions])].jsonText
    }

    static func verifies(_ text: String) throws -> Bool {
        guard let response = try accepted(else: VerificationError.self, { try UAFResponse(parsing: text) }) else {
            return false
        }
        let challenge = UAFChallenge(response.operation, value: Cast.challenge)
        let key = try UAFKey(
            name: name, owner: "ada", publicKey: Cast.shared.key.publicKey, algorithm: UAFAlgorithm.p256DER,
            attestationType: UAFTraits.surrogateAttestation, signCounter: 0, authenticatorVersion: 1)
        let verified = try accepted(else: VerificationError.self) {
            try response.operation == .registration
                ? party.verifyRegistration(response, for: challenge, owner: "ada", knownKeys: [], at: Cast.time)
                : party.verifyAuthentication(response, for: challenge, keys: [key], owner: nil)
        }
        for result in verified ?? [] {
            try hold(
                UAFAssertion(decoding: result.assertion).signedBytes == signedBlock(response.operation).encoded
                    && response.fcParams == finalChallenge.encoded, "only what was signed verifies")
        }
        return verified != nil
    }

    private static func signedBlock(_ operation: UAFOperation) throws -> TLV {
        let common = try [
            TLV(UAFTag.aaid, name.aaid.description.bytes), TLV(UAFTag.finalChallengeHash, finalChallenge.hash),
            TLV(UAFTag.keyID, name.keyID), TLV(UAFTag.counters, [1, 0, 0, 0, 0, 0, 0, 0]),
        ]
        guard operation == .registration else {
            let own = try [
                TLV(UAFTag.assertionInfo, [1, 0, 1, 2, 0]), TLV(UAFTag.nonce, Cast.challenge),
                TLV(UAFTag.transactionHash, []),
            ]
            return try TLV(UAFTag.signedData, children: common + own)
        }
        let point = try Cast.shared.key.publicKey.material.subjectPublicKey
        let own = try [TLV(UAFTag.assertionInfo, [1, 0, 1, 2, 0, 0, 1]), TLV(UAFTag.publicKey, point)]
        return try TLV(UAFTag.keyRegistrationData, children: common + own)
    }
}
