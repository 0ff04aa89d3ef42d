import LatchkeyCoding

/// The identity of an app or a web origin that uses UAF (FIDO AppID and Facet Specification).
public struct UAFFacet: Sendable, Hashable, CustomStringConvertible {
    private static let androidPrefixes = ["android:apk-key-hash:", "android:apk-key-hash-sha256:"]

    public let description: String
    /// One spelling for each identity, since lists and clients differ in base64 and in what follows an origin.
    private let canonical: [UInt8]

    /// A facet as a trusted facet list or a client spells it.
    public init(_ text: String) {
        description = text
        if let prefix = Self.androidPrefixes.first(where: { text.utf8.starts(with: $0.utf8) }),
            let hash = try? [UInt8](anyBase64: String(decoding: text.utf8.dropFirst(prefix.utf8.count), as: UTF8.self))
        {
            canonical = (prefix + hash.base64URL).bytes
        } else {
            canonical = ((try? URI(text))?.origin ?? text).bytes
        }
    }

    public static func iOS(bundleID: String) -> UAFFacet { UAFFacet("ios:bundle-id:" + bundleID) }

    /// The standard form, from the SHA-1 hash of the app's DER signing certificate.
    public static func android(certificateSHA1 hash: [UInt8]) -> UAFFacet { android(0, hash) }

    /// The newer form, from the SHA-256 hash of that certificate.
    public static func android(certificateSHA256 hash: [UInt8]) -> UAFFacet { android(1, hash) }

    private static func android(_ form: Int, _ hash: [UInt8]) -> UAFFacet {
        UAFFacet(androidPrefixes[form] + hash.base64.prefix { $0 != "=" })
    }

    public static func == (left: Self, right: Self) -> Bool { left.canonical == right.canonical }
    public func hash(into hasher: inout Hasher) { hasher.combine(canonical) }
}
