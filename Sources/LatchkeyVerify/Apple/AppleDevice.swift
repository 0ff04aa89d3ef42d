import LatchkeyCoding

/// What an App Attest certificate says about the device, in extensions that Apple has not documented in full.
struct AppleDevice {
    private static let systemExtension = DER.oid(1, 2, 840, 113_635, 100, 8, 7)
    private static let accessExtension = DER.oid(1, 2, 840, 113_635, 100, 8, 6)
    /// The key's access rules on a Mac with System Integrity Protection and Full Security.
    private static let fullSecurity =
        "MEAMAjExMDowCQwCb2uhAwEB/zAJDAJvYaEDAQH/MAsMBG9kZWyhAwEB/zAVDARvc2duoAYMBHJzZWMwBaYDAgEB"

    let osVersion: String?
    let platform: String?
    let isMacWithLoweredSecurity: Bool

    init(_ leaf: Certificate) {
        func value(_ tag: UInt32, in id: DER) -> [UInt8]? {
            let tagged = try? leaf.items(ofExtension: id).first { $0.tag == .explicit(tag) }
            return tagged.flatMap { try? DER(decoding: $0.content).content(.octetString) }
        }
        osVersion = value(1400, in: Self.systemExtension).flatMap { try? String(certificateText: $0) }
        platform = value(1026, in: Self.systemExtension).flatMap { try? String(certificateText: $0) }
        isMacWithLoweredSecurity =
            platform == "macosx" && value(3, in: Self.accessExtension)?.base64 != Self.fullSecurity
    }
}
