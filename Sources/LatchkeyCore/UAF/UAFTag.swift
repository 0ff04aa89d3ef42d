import LatchkeyCoding

/// The tags of the UAFV1TLV assertion scheme. Those of the attestation types are in `UAFTraits`.
package enum UAFTag {
    package static let registration: UInt16 = 0x3E01
    package static let authentication: UInt16 = 0x3E02
    package static let keyRegistrationData: UInt16 = 0x3E03
    package static let signedData: UInt16 = 0x3E04
    package static let certificate: UInt16 = 0x2E05
    package static let signature: UInt16 = 0x2E06
    package static let keyID: UInt16 = 0x2E09
    package static let finalChallengeHash: UInt16 = 0x2E0A
    package static let aaid: UInt16 = 0x2E0B
    package static let publicKey: UInt16 = 0x2E0C
    package static let counters: UInt16 = 0x2E0D
    package static let assertionInfo: UInt16 = 0x2E0E
    package static let nonce: UInt16 = 0x2E0F
    package static let transactionHash: UInt16 = 0x2E10
    static let criticalExtension: UInt16 = 0x3E11
    static let optionalExtension: UInt16 = 0x3E12
    static let extensionID: UInt16 = 0x2E13
    static let extensionData: UInt16 = 0x2E14
    static let ecdaaAttestation: UInt16 = 0x3E09
}

/// The children of one item of an assertion, none of which is both critical and unknown.
struct UAFFields {
    let items: [TLV]

    init(of parent: TLV, known: [UInt16]) throws {
        items = try parent.children()
        let known = known + [UAFTag.criticalExtension, UAFTag.optionalExtension]
        if let unknown = items.first(where: { $0.isCritical && !known.contains($0.tag) }) {
            throw MalformedInput("the assertion has the critical tag \(TLV.name(of: unknown.tag)) out of place")
        }
    }

    func all(_ tags: UInt16...) -> [TLV] { items.filter { tags.contains($0.tag) } }

    /// A repeated tag is refused, since two readers could each take another.
    func one(_ tag: UInt16, byteCount: ClosedRange<Int>) throws -> [UInt8] {
        let found = all(tag)
        guard found.count == 1 else { throw MalformedInput("the assertion needs the tag \(TLV.name(of: tag)) once") }
        guard byteCount.contains(found[0].value.count) else {
            throw MalformedInput("the assertion's tag \(TLV.name(of: tag)) has the wrong length")
        }
        return found[0].value
    }

    /// Their data is given in base64url, as a JSON extension would have it.
    func extensions() throws -> [UAFExtension] {
        try all(UAFTag.criticalExtension, UAFTag.optionalExtension).map { item in
            let parts = try UAFFields(of: item, known: [UAFTag.extensionID, UAFTag.extensionData])
            return try UAFExtension(
                id: String(decoding: parts.one(UAFTag.extensionID, byteCount: 1...128), as: UTF8.self),
                data: parts.one(UAFTag.extensionData, byteCount: 0...4096).base64URL,
                isCritical: item.tag == UAFTag.criticalExtension)
        }
    }
}
