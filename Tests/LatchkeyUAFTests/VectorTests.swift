import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify
import TestSupport
import TestTraits
import Testing

@testable import LatchkeyUAF

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

@Suite(.needsVectors)
struct VectorTests {
    /// These mark quirks of spelling. Reading such a file at all is the test.
    static let notComputed = ["assertionIsStrictBase64url", "fcParamsIsStrictBase64url", "signatureIsStrictDER"]

    @Test(arguments: Vectors.names(in: "uaf"))
    func givesItsExpectedValues(name: String) async throws {
        let file = try Vectors.json(name).requireObject(name)
        let found: JSON.Object =
            switch try file.require("kind", .string) {
            case "request": try request(file)
            case "asm": try await asm(file)
            case "metadata": try metadata(file)
            case "facets": try await facets(file)
            default: try assertion(file)
            }
        for (member, value) in try file.require("expect", .object).members where !Self.notComputed.contains(member) {
            #expect(found[member] ?? .null == value, "\(member)")
        }
    }

    @Test(arguments: [(1_472_688_000, 1200), (1_700_000_000, 1496)])
    func aFullAttestationHoldsWhileItsCertificatesDo(time: Int64, status: Int) throws {
        let file = try Vectors.json("uaf/reg-FFFF-0001-with-root.json").requireObject("the file")
        let response = try UAFResponse(parsing: file.require("response", .array).jsonText)
        let party = try UAFRelyingParty(
            appID: response.finalChallenge.appID, facets: [response.facet],
            metadata: [UAFMetadata(json: file.require("metadataStatement", .object))])
        let challenge = try UAFChallenge(.registration, value: [UInt8](base64URL: response.finalChallenge.challenge))
        let result = Result {
            try party.verifyRegistration(
                response, for: challenge, owner: "a", knownKeys: [], at: Date(unixSeconds: time))
        }
        if case .failure(let error) = result {
            #expect((error as? VerificationError)?.uafStatus.rawValue == status)
        } else {
            #expect(status == 1200)
        }
    }

    private func assertion(_ file: JSON.Object) throws -> JSON.Object {
        let input = try #require(file["response"] ?? file["asmResponse"] ?? file["assertion"])
        let found = try UAFInspection.all(
            in: input.jsonText, publicKey: file.optional("registeredPublicKey", .bytes), metadata: nil, at: Date())[0]
        let (assertion, signed) = (found.assertion, found.finalChallenge)
        let response = try file["response"].map { try UAFResponse(parsing: $0.jsonText) }
        let request = try file["request"].flatMap { try UAFRequest(message: $0.jsonText) }
        let text = (input["responseData"]?["assertion"] ?? input).string
        let bytes = try response?.assertions[0].envelope.assertion ?? [UInt8](anyBase64: text ?? "")
        return try JSON.Object([
            "aaid": assertion.key.aaid.description, "keyID": assertion.key.keyID.base64URL,
            "authenticatorVersion": Int(assertion.authenticatorVersion), "authenticationMode": Int(assertion.mode),
            "signatureAlgAndEncoding": Int(assertion.algorithm), "signCounter": Int(assertion.signCounter),
            "finalChallengeHash": assertion.finalChallengeHash.hex, "authenticatorNonce": assertion.nonce.hex,
            "transactionContentHash": assertion.transactionHash.hex, "tlvLayout": layout(TLV(decoding: bytes)),
            "signatureVerifies": found.signature == .unchecked ? nil : found.signature == .valid,
            "finalChallengeHashMatches": found.failure?.code != .uafFinalChallengeHash,
            "fcParams": JSON.Object([
                "appID": signed?.appID, "challenge": signed?.challenge, "facetID": signed?.facetID,
                "channelBinding": signed?.channelBinding,
            ]),
            "challengeMatchesRequest": request?.json["challenge"]?.string == signed?.challenge,
            "headerMatchesRequest": request?.header == response?.header,
        ]).merging(newKey(of: assertion, file))
    }

    private func newKey(of assertion: UAFAssertion, _ file: JSON.Object) throws -> JSON.Object {
        guard let key = assertion.newKey else { return JSON.Object() }
        let leaf = try key.certificates.first.map(Certificate.init(der:))
        let roots = try file.optional("metadataStatement", .object).map { try UAFMetadata(json: $0).roots } ?? []
        let curves: [Curve?: String] = [.p256: "secp256r1", .secp256k1: "secp256k1"]
        return try JSON.Object([
            "regCounter": Int(key.registrationCounter), "publicKeyAlgAndEncoding": Int(key.encoding),
            "publicKey": key.bytes.base64URL, "attestationType": Int(key.attestationType),
            "publicKeyForm": assertion.registeredKey().spki == key.bytes ? "spki" : "ec-raw",
            "attestationCertificateCount": key.certificates.count,
            "certificateIssuedByMetadataRoot": roots.contains {
                leaf?.issuer == $0.subject && leaf?.isSigned(by: $0) == true
            },
            "attestationCertificate": JSON.Object([
                "sha256": leaf?.der.sha256.hex, "keyType": curves[leaf?.publicKey?.curve],
                "notBefore": leaf?.notBefore?.formatted(.iso8601), "notAfter": leaf?.notAfter?.formatted(.iso8601),
            ]),
        ])
    }

    private func layout(_ item: TLV) throws -> String {
        guard item.tag & 0x1000 != 0 else { return "\(TLV.name(of: item.tag)):\(item.value.count)" }
        return "\(TLV.name(of: item.tag))[\(try item.children().map(layout).joined(separator: " "))]"
    }

    private func request(_ file: JSON.Object) throws -> JSON.Object {
        let request = try #require(try UAFRequest(message: file.require("request", .array).jsonText))
        let header = request.header
        var found = JSON.Object(["op": header.operation.rawValue, "upv": "\(header.version)", "appID": header.appID])
        if case .registration(let challenge, _, let policy) = request.body {
            found["challengeBytes"] = try [UInt8](base64URL: challenge).count.json
            found["acceptedSetSizes"] = policy.accepted.map(\.count).json
            found["disallowedCount"] = policy.disallowed.count.json
        } else if case .deregistration(let removals) = request.body {
            found["deletes"] =
                removals.map {
                    JSON.Object(["aaid": $0.aaid?.description, "scope": $0.keyID == nil ? "all" : "one key"])
                }.json
        }
        return JSON.Object(["messages": [found]])
    }

    private func asm(_ file: JSON.Object) async throws -> JSON.Object {
        let recorded = try file.require("asmResponse", .object)
        let info = try Vectors.json("uaf/asm-getinfo.json")["asmResponse"]?.jsonText ?? ""
        let all = try await ExternalASM { $0.contains("GetInfo") ? info : recorded.jsonText }.authenticators()
        var aaids: [String] = []
        for authenticator in all { aaids.append(try await authenticator.info().traits.aaid.description) }
        let appID = recorded["responseData"]?["appRegs"]?.array?.first?["appID"]?.string ?? ""
        let keyIDs = try await all[0].registrations(appID: appID).map(\.keyID.base64URL)
        // Any other status would have been thrown.
        return JSON.Object(["statusCode": 0, "aaids": aaids, "keyIDs": keyIDs])
    }

    private func metadata(_ file: JSON.Object) throws -> JSON.Object {
        let json = try file.optional("mdsEntry", .object) ?? file.require("metadataStatement", .object)
        let model = try UAFMetadata(json: json)
        return JSON.Object([
            "aaid": model.traits.aaid.description, "schema": json["metadataStatement"]?["schema"],
            "upv": model.protocolVersions.map(\.description),
            "authenticationAlgorithms": model.traits.algorithms.map { Int($0) },
            "publicKeyAlgAndEncodings": model.keyEncodings.map { Int($0) },
            "attestationTypes": model.traits.attestationTypes.map { Int($0) },
            "keyProtection": Int(model.traits.keyProtection), "userVerification": Int(model.traits.userVerification),
            "rootCertificateCount": model.roots.count,
        ])
    }

    private func facets(_ file: JSON.Object) async throws -> JSON.Object {
        let (appID, list, version) = try (
            file.require("appID", .string), file.require("list", .object), UAFVersion(1, 0)
        )
        let authority = FacetAuthority(transport: FakeTransport { _ in .json(list) }, clock: TestClock())
        var checks: [JSON.Object] = []
        for id in (file["expect"]?["checks"]?.array ?? []).compactMap({ $0["facetID"]?.string }) {
            let facet = try? await authority.facet(of: UAFCaller(UAFFacet(id)), trustedBy: appID, version: version)
            checks.append(JSON.Object(["facetID": id, "upv": "1.0", "allowed": facet != nil]))
        }
        let valid = try TrustedFacetList(json: list).facets(for: version, appID: URI(appID))
        return JSON.Object(["validIDs": JSON.Object(["1.0": valid.map(\.description)]), "checks": checks])
    }
}
