import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify
import Testing

struct Change: Sendable, CustomTestStringConvertible {
    let testDescription: String
    let status: Int
    let apply: @Sendable (inout Draft) throws -> Void

    init(_ name: String, _ status: Int, _ apply: @escaping @Sendable (inout Draft) throws -> Void) {
        testDescription = name
        self.status = status
        self.apply = apply
    }
}

private func extensions(critical: Bool) -> JSON { [UAFExtension(id: "x", isCritical: critical)].json }
private func signedExtension(_ tag: UInt16) throws -> [TLV] {
    try [TLV(tag, children: [TLV(0x2E13, [120]), TLV(0x2E14, [])])]
}
private func binding(_ name: String, _ value: [UInt8]) -> JSON { JSON.Object([name: value.base64URL]).json }

struct VerifierTests {
    static let inBoth: [Change] = [
        Change("nothing", 1200) { _ in },
        Change("version 2.0", 1400) { $0.header["upv"] = UAFVersion(2, 0).json },
        Change("a version that is switched off", 1400) { $0.party.versions = [UAFVersion(1, 2)] },
        Change("null serverData", 1400) { $0.header["serverData"] = .null },
        Change("empty serverData", 1400) { $0.header["serverData"] = "".json },
        Change("long serverData", 1400) { $0.header["serverData"] = String(repeating: "a", count: 1537).json },
        Change("empty exts", 1400) { $0.header["exts"] = .array([]) },
        Change("no channelBinding", 1400) { $0.params["channelBinding"] = nil },
        Change("the other operation", 1491) { $0.header["op"] = ($0.registers ? "Auth" : "Reg").json },
        Change("another challenge", 1491) { $0.params["challenge"] = Random.token().json },
        Change("another signed AppID", 1498) { $0.params["appID"] = "https://evil.example".json },
        Change("another AppID in the header", 1498) { $0.header["appID"] = "https://evil.example".json },
        Change("a foreign facet", 1498) { $0.params["facetID"] = "ios:bundle-id:com.example.Bank".json },
        Change("our end point", 1200) {
            $0.params["channelBinding"] = binding("serverEndPoint", Draft.certificate.sha256)
        },
        Change("our certificate", 1200) {
            $0.params["channelBinding"] = binding("tlsServerCertificate", Draft.certificate)
        },
        Change("another end point", 1490) { $0.params["channelBinding"] = binding("serverEndPoint", [1].sha256) },
        Change("another certificate", 1490) { $0.params["channelBinding"] = binding("tlsServerCertificate", [1]) },
        Change("a missing binding", 1490) { $0.party.requiresChannelBinding = true },
        Change("an optional extension", 1200) { $0.header["exts"] = extensions(critical: false) },
        Change("a critical header extension", 1497) { $0.header["exts"] = extensions(critical: true) },
        Change("a critical assertion extension", 1497) { $0.envelope["exts"] = extensions(critical: true) },
        Change("an optional signed extension", 1200) { $0.extraSigned = try signedExtension(0x3E12) },
        Change("a critical signed extension", 1498) { $0.extraSigned = try signedExtension(0x3E11) },
        Change("an unknown tag", 1200) { $0.fields[0x0104] = [1] },
        Change("an unknown critical tag", 1400) { $0.fields[0x2EFF] = [1] },
        Change("a repeated tag", 1400) { $0.extraSigned = [try TLV(UAFTag.keyID, Random.bytes(32))] },
        Change("no counters", 1400) { $0.fields[UAFTag.counters] = nil },
        Change("long assertion info", 1400) { $0.fields[UAFTag.assertionInfo]?.append(0) },
        Change("a trailing byte", 1400) { $0.mangle = { $0 + [0] } },
        Change("an oversized assertion", 1400) { $0.fields[0x0104] = Random.bytes(4096) },
        Change("another scheme", 1492) { $0.envelope["assertionScheme"] = "WAV1CBOR".json },
        Change("an unknown AAID", 1480) { $0.fields[UAFTag.aaid] = "FFFF#FFFF".bytes },
        Change("a revoked model", 1493) { try $0.useMetadata("{}", revoked: true) },
        Change("an old version", 1200) { try $0.useMetadata("{}") },
        Change("an unlisted algorithm", 1495) { $0.fields[UAFTag.assertionInfo]?[3] = 6 },
        Change("another hash", 1498) { $0.fields[UAFTag.finalChallengeHash] = [1].sha256 },
        Change("a model outside the policy", 1492) {
            $0.party.policy = UAFPolicy(accepting: [AAID(vendor: 1, model: 1)])
        },
        Change("a disallowed model", 1492) { $0.party.policy.disallowed = [MatchCriteria(models: [Draft.model])] },
        Change("a version below the policy's", 1492) {
            $0.party.policy = try UAFPolicy(
                json: object(#"{"accepted": [[{"aaid": ["4C4B#0001"], "authenticatorVersion": 2}]]}"#))
        },
    ]

    static let inRegistration: [Change] = [
        Change("another signer", 1496) { $0.signer = try PrivateKey(generating: .p256) },
        Change("a point off the curve", 1494) { $0.fields[UAFTag.publicKey]?[9] ^= 1 },
        Change("an unlisted encoding", 1494) { try $0.useMetadata(#"{"publicKeyAlgAndEncoding": 257}"#) },
        Change("mode 2", 1400) { $0.fields[UAFTag.assertionInfo]?[2] = 2 },
        Change("an unlisted attestation type", 1496) { try $0.useMetadata(#"{"attestationTypes": [15879]}"#) },
        Change("full attestation without a certificate", 1496) {
            try $0.useMetadata(#"{"attestationTypes": [15879]}"#)
            $0.attestationType = UAFTraits.fullAttestation
        },
        Change("a known KeyID", 1494) {
            $0.stored = try Draft(registers: false).stored
            $0.fields[UAFTag.keyID] = $0.stored[0].name.keyID
        },
    ]

    static let inAuthentication: [Change] = [
        Change("another signer", 1498) { $0.signer = try PrivateKey(generating: .p256) },
        Change("an unknown key", 1481) { $0.stored = [] },
        Change("another user", 1401) { $0.owner = "bob" },
        Change("any user", 1200) { $0.owner = nil },
        Change("an equal counter", 1498) { $0.stored[0].signCounter = 8 },
        Change("a counter back at zero", 1498) { $0.fields[UAFTag.counters] = [0, 0, 0, 0] },
        Change("no counter", 1200) { ($0.fields[UAFTag.counters], $0.stored[0].signCounter) = ([0, 0, 0, 0], 0) },
        Change("a short nonce", 1400) { $0.fields[UAFTag.nonce] = [1] },
        Change("the transaction", 1200) { try $0.askToConfirm("Pay 5 €", signing: "Pay 5 €") },
        Change("another transaction", 1498) { try $0.askToConfirm("Pay 5 €", signing: "Pay 6 €") },
        Change("a skipped transaction", 1498) { try $0.askToConfirm("Pay 5 €", signing: nil) },
        Change("the right hash in mode 1", 1498) {
            try $0.askToConfirm("Pay 5 €", signing: "Pay 5 €")
            $0.fields[UAFTag.assertionInfo]?[2] = 1
        },
        Change("mode 2 unasked", 1498) { $0.fields[UAFTag.assertionInfo]?[2] = 2 },
        Change("a display for images only", 1492) {
            try $0.useMetadata(#"{"tcDisplayContentType": "image/png"}"#)
            try $0.askToConfirm("Pay 5 €", signing: "Pay 5 €")
        },
        Change("no display", 1492) {
            try $0.useMetadata(#"{"tcDisplay": 0}"#)
            try $0.askToConfirm("Pay 5 €", signing: "Pay 5 €")
        },
        Change("another algorithm than the key's", 1495) {
            try $0.useMetadata(#"{"authenticationAlgorithm": 6}"#)
            $0.fields[UAFTag.assertionInfo]?[3] = 6
        },
    ]

    @Test(arguments: inBoth + inRegistration)
    func registration(with change: Change) throws {
        var draft = try Draft(registers: true)
        try change.apply(&draft)
        #expect(try draft.status() == change.status)
    }

    @Test(arguments: inBoth + inAuthentication)
    func authentication(with change: Change) throws {
        var draft = try Draft(registers: false)
        try change.apply(&draft)
        #expect(try draft.status() == change.status)
    }

    @Test(arguments: [true, false])
    func noCutOrFlippedAssertionPasses(registers: Bool) throws {
        var draft = try Draft(registers: registers)
        let whole = try draft.assertion()
        var passed: [Int] = []
        for index in whole.indices {
            var flipped = whole
            flipped[index] ^= 0x41
            for damaged in [Array(whole[..<index]), flipped] {
                draft.mangle = { _ in damaged }
                if try draft.status() == 1200 { passed.append(index) }
            }
        }
        #expect(passed == [])
    }

    @Test func eachCriterionNeedsItsOwnAuthenticatorOfTheOneUser() throws {
        var first = try Draft(registers: false)
        let other = AAID(vendor: 0x4C4B, model: 2)
        let either = MatchCriteria(models: [Draft.model, other])
        (first.party.policy, first.owner) = (UAFPolicy(accepted: [[either, MatchCriteria(models: [other])]]), nil)
        func second(of owner: String) throws -> Draft {
            var draft = try Draft(registers: false)
            (draft.params, draft.fields[UAFTag.aaid]) = (first.params, other.description.bytes)
            draft.stored[0] = UAFKey(
                name: UAFKeyName(aaid: other, keyID: draft.stored[0].name.keyID), owner: owner,
                publicKey: draft.signer.publicKey, algorithm: 2, attestationType: 15880, signCounter: 0,
                authenticatorVersion: 1)
            return draft
        }
        #expect(try first.verify(alongside: [second(of: "ada")]).map(\.key.name.aaid) == [Draft.model, other])
        #expect(try first.status(alongside: [second(of: "bob")]) == 1401)
        first.party.policy = UAFPolicy(accepted: [[either, either]])
        #expect(try first.status(alongside: [first]) == 1492)
    }

    @Test(arguments: [("image/png", 1), ("text/plain", 0)])
    func onlyAnImageDisplaysDescriptorsAreKeptAndNoPalette(type: String, count: Int) throws {
        var draft = try Draft(registers: true)
        try draft.useMetadata(JSON.Object(["tcDisplayContentType": type]).jsonText)
        let descriptor = try object(
            #"{"width": 1, "height": 1, "bitDepth": 8, "colorType": 3, "compression": 0, "filter": 0, "interlace": 0}"#)
        let palette = try object(#"{"plte": [{"r": 1, "g": 2, "b": 3}]}"#)
        draft.envelope["tcDisplayPNGCharacteristics"] = [descriptor.merging(palette)].json
        #expect(try draft.verify()[0].key.pngCharacteristics == Array(repeating: descriptor, count: count))
    }

    @Test func requestsNameKeysAndUseWildcardsOnlyWhereKnown() throws {
        let key = try Draft(registers: false).stored[0]
        let named = JSON.Object(["aaid": ["4C4B#0001"], "keyIDs": [key.name.keyID.base64URL]])
        func elements(_ text: String) throws -> [JSON] { try JSON(parsing: text.utf8).array ?? [] }
        let party = Phone.party
        let registration = try elements(
            party.registrationRequest(.registration(), username: "ada", existingKeys: [key.name], serverData: nil))
        #expect(registration.map { $0["policy"]?["disallowed"] } == Array(repeating: [named].json, count: 3))
        let stepUp = try elements(party.authenticationRequest(.authentication(), keys: [key], serverData: nil))
        #expect(stepUp[0]["policy"]?["accepted"] == [[named]].json)
        let removals = try elements(party.deregistrationRequest([key.name], scope: .everything))
        #expect(
            removals.map { $0["authenticators"]?.array?[0]["keyID"]?.string } == ["", "", key.name.keyID.base64URL])
        #expect(throws: VerificationError.self) {
            try party.authenticationRequest(.authentication(), keys: [], serverData: nil)
        }
    }

    @Test(arguments: ["", " ", "a\nb", "a\u{202E}b", "a\u{0}", "\u{200D}", String(repeating: "é", count: 201)])
    func misleadingTransactionTextIsRefused(text: String) {
        #expect(throws: MalformedInput.self) { try UAFTransaction(text: text) }
    }
}
