import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify

/// A valid response in parts, so that a test can spoil one of them before it is signed.
struct Draft: Sendable {
    static let model = AAID(vendor: 0x4C4B, model: 1)
    /// A certificate's outline, signed with ECDSA and SHA-256. Channel binding reads no more of it.
    static let certificate = DER.sequence([.null, .sequence([.oid(1, 2, 840, 10045, 4, 3, 2)])]).encoded

    let registers: Bool
    var party = Phone.party
    var challenge: UAFChallenge
    var signer: PrivateKey
    var stored: [UAFKey]
    var owner: String? = "ada"
    var header: JSON.Object
    var params: JSON.Object
    var envelope = JSON.Object(["assertionScheme": "UAFV1TLV"])
    var fields: [UInt16: [UInt8]]
    var extraSigned: [TLV] = []
    var attestationType = UAFTraits.surrogateAttestation
    var mangle: @Sendable ([UInt8]) -> [UInt8] = { $0 }

    init(registers: Bool) throws {
        self.registers = registers
        challenge = registers ? .registration() : .authentication()
        signer = try PrivateKey(generating: .p256)
        let key = UAFKey(
            name: UAFKeyName(aaid: Self.model, keyID: Random.bytes(32)), owner: "ada", publicKey: signer.publicKey,
            algorithm: 2, attestationType: attestationType, signCounter: 7, authenticatorVersion: 1)
        stored = registers ? [] : [key]
        header = JSON.Object(["upv": UAFVersion(1, 1), "op": challenge.operation.rawValue, "appID": Phone.appID])
        params = JSON.Object([
            "appID": Phone.appID, "challenge": challenge.value.base64URL, "facetID": Phone.facet.description,
            "channelBinding": JSON.Object(),
        ])
        fields = [UAFTag.aaid: Self.model.description.bytes, UAFTag.keyID: key.name.keyID]
        fields[UAFTag.assertionInfo] = registers ? [1, 0, 1, 2, 0, 0, 1] : [1, 0, 1, 2, 0]
        fields[UAFTag.counters] = registers ? [0, 0, 0, 0, 0, 0, 0, 0] : [8, 0, 0, 0]
        fields[UAFTag.publicKey] = registers ? signer.publicKey.material.subjectPublicKey : nil
        fields[UAFTag.nonce] = registers ? nil : Random.bytes(8)
        fields[UAFTag.transactionHash] = registers ? nil : []
        party.serverCertificates = [Self.certificate]
    }

    mutating func askToConfirm(_ text: String, signing signed: String?) throws {
        challenge = try UAFChallenge(serialized: UAFChallenge.confirmation(of: [UAFTransaction(text: text)]).serialized)
        params["challenge"] = challenge.value.base64URL.json
        guard let signed else { return }
        fields[UAFTag.assertionInfo]?[2] = 2
        fields[UAFTag.transactionHash] = signed.bytes.sha256
    }

    mutating func useMetadata(_ changes: String, revoked: Bool = false) throws {
        let statement = try object(
            """
            {"aaid": "4c4b#0001", "description": "Test", "authenticatorVersion": 2, "upv": [{"major": 1, "minor": 1}],
             "authenticationAlgorithm": 2, "publicKeyAlgAndEncoding": 256, "attestationTypes": [15880],
             "userVerificationDetails": [[{"userVerification": 4}]], "keyProtection": 1, "matcherProtection": 1,
             "tcDisplay": 1, "tcDisplayContentType": "text/plain", "attestationRootCertificates": []}
            """)
        let entry = try JSON.Object([
            "metadataStatement": statement.merging(object(changes)),
            "statusReports": [JSON.Object(["status": revoked ? "REVOKED" : "FIDO_CERTIFIED"])],
        ])
        party = try UAFRelyingParty(appID: party.appID, facets: party.facets, metadata: [UAFMetadata(json: entry)])
    }

    var fcParams: String { params.json.serialized.base64URL }

    func assertion() throws -> [UInt8] {
        let all = fields.merging([UAFTag.finalChallengeHash: fcParams.bytes.sha256]) { spoilt, _ in spoilt }
        let signed = try TLV(
            registers ? UAFTag.keyRegistrationData : UAFTag.signedData,
            children: all.map { try TLV($0.key, $0.value) } + extraSigned)
        let signature = try TLV(UAFTag.signature, signer.signature(of: signed.encoded, scheme: .ecdsa(.sha256)))
        let proof = try registers ? TLV(attestationType, children: [signature]) : signature
        return try mangle(
            TLV(registers ? UAFTag.registration : UAFTag.authentication, children: [signed, proof]).encoded)
    }

    @discardableResult
    func verify(alongside others: [Draft] = []) throws -> [VerifiedUAFAssertion] {
        let envelopes = try (others + [self]).map {
            try JSON.Object(["assertion": $0.assertion().base64URL]).merging($0.envelope)
        }
        let response = try UAFResponse(
            parsing: [JSON.Object(["header": header, "fcParams": fcParams, "assertions": envelopes])].jsonText)
        return try registers
            ? party.verifyRegistration(response, for: challenge, owner: "ada", knownKeys: stored.map(\.name))
            : party.verifyAuthentication(
                response, for: challenge, keys: stored + others.flatMap(\.stored), owner: owner)
    }

    func status(alongside others: [Draft] = []) throws -> Int {
        do {
            try verify(alongside: others)
            return UAFStatus.ok.rawValue
        } catch let error as VerificationError {
            return error.uafStatus.rawValue
        }
    }
}
