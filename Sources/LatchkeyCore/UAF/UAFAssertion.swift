import LatchkeyCoding

/// A UAFV1TLV assertion that is well formed. Nothing in it has been verified.
package struct UAFAssertion: Sendable {
    package struct NewKey: Sendable {
        package let bytes: [UInt8]
        package let encoding: UInt16
        package let registrationCounter: UInt32
        package let attestationType: UInt16
        /// DER, leaf first.
        package let certificates: [[UInt8]]
    }

    package static let byteCount = 1...4096
    package static let userVerifiedMode: UInt8 = 1
    package static let transactionConfirmedMode: UInt8 = 2

    private static let attestationTags = [
        UAFTraits.fullAttestation, UAFTraits.surrogateAttestation, UAFTag.ecdaaAttestation,
    ]
    private static let commonTags = [
        UAFTag.aaid, UAFTag.assertionInfo, UAFTag.finalChallengeHash, UAFTag.keyID, UAFTag.counters, UAFTag.nonce,
    ]

    package let key: UAFKeyName
    package let authenticatorVersion: UInt16
    package let mode: UInt8
    package let algorithm: UInt16
    package let finalChallengeHash: [UInt8]
    package let signCounter: UInt32
    package let extensions: [UAFExtension]
    /// The whole signed item, with its header.
    package let signedBytes: [UInt8]
    package private(set) var signature: [UInt8] = []
    /// Present in a registration, and only there.
    package private(set) var newKey: NewKey?
    package private(set) var nonce: [UInt8] = []
    package private(set) var transactionHash: [UInt8] = []

    package init(decoding bytes: [UInt8]) throws {
        guard Self.byteCount.contains(bytes.count) else { throw MalformedInput("an assertion has 1 to 4096 bytes") }
        let root = try TLV(decoding: bytes)
        let registers = root.tag == UAFTag.registration
        guard registers || root.tag == UAFTag.authentication else {
            throw MalformedInput("the TLV is neither a registration nor an authentication assertion")
        }
        let signedTag = registers ? UAFTag.keyRegistrationData : UAFTag.signedData
        let outer = try UAFFields(
            of: root, known: [signedTag] + (registers ? Self.attestationTags : [UAFTag.signature]))
        guard let signed = outer.items.first, signed.tag == signedTag, outer.all(signedTag).count == 1 else {
            throw MalformedInput("the assertion must start with its one signed block")
        }
        let fields = try UAFFields(
            of: signed, known: Self.commonTags + [registers ? UAFTag.publicKey : UAFTag.transactionHash])
        guard let aaid = try AAID(String(decoding: fields.one(UAFTag.aaid, byteCount: 9...9), as: UTF8.self)) else {
            throw MalformedInput("the assertion's AAID is not well formed")
        }
        var info = try ByteReader(
            fields.one(UAFTag.assertionInfo, byteCount: registers ? 7...7 : 5...5), subject: "the assertion info")
        // Some clients send the registration counter when they authenticate too.
        var counters = try ByteReader(fields.one(UAFTag.counters, byteCount: 4...8), subject: "the counters' item")
        key = try UAFKeyName(aaid: aaid, keyID: fields.one(UAFTag.keyID, byteCount: 1...2048))
        authenticatorVersion = try info.littleEndian(UInt16.self)
        mode = try info.byte()
        algorithm = try info.littleEndian(UInt16.self)
        finalChallengeHash = try fields.one(UAFTag.finalChallengeHash, byteCount: 32...64)
        signCounter = try counters.littleEndian(UInt32.self)
        extensions = try fields.extensions() + outer.extensions()
        signedBytes = signed.encoded
        if registers {
            try readNewKey(
                fields, outer, encoding: info.littleEndian(UInt16.self), counter: counters.littleEndian(UInt32.self))
        } else {
            guard counters.remainingCount.isMultiple(of: 4) else { throw MalformedInput("a counter is cut short") }
            nonce = try fields.one(UAFTag.nonce, byteCount: 8...64)
            transactionHash = try fields.one(UAFTag.transactionHash, byteCount: 0...64)
            signature = try outer.one(UAFTag.signature, byteCount: Self.byteCount)
        }
    }

    private mutating func readNewKey(_ fields: UAFFields, _ outer: UAFFields, encoding: UInt16, counter: UInt32) throws
    {
        let attestations = outer.items.filter { Self.attestationTags.contains($0.tag) }
        guard attestations.count == 1 else { throw MalformedInput("a registration needs exactly one attestation") }
        let attestation = try UAFFields(of: attestations[0], known: [UAFTag.signature, UAFTag.certificate])
        guard try !attestation.extensions().contains(where: \.isCritical) else {
            throw MalformedInput("the attestation has a critical extension out of place")
        }
        signature = try attestation.one(UAFTag.signature, byteCount: Self.byteCount)
        newKey = try NewKey(
            bytes: fields.one(UAFTag.publicKey, byteCount: Self.byteCount), encoding: encoding,
            registrationCounter: counter, attestationType: attestations[0].tag,
            certificates: attestation.all(UAFTag.certificate).map(\.value))
    }
}
