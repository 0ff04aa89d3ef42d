import LatchkeyCoding

/// What OS 27 and later say about the build of the app. Earlier systems say nothing.
public struct AppBuild: Sendable {
    /// Apple's validation category: how the app got onto the device.
    public struct Distribution: RawRepresentable, Sendable, Hashable, CustomStringConvertible {
        public let rawValue: UInt32

        public init(rawValue: UInt32) {
            self.rawValue = rawValue
        }

        public static let system = Self(rawValue: 1)
        public static let testFlight = Self(rawValue: 2)
        public static let development = Self(rawValue: 3)
        public static let appStore = Self(rawValue: 4)
        /// Enterprise or ad hoc.
        public static let enterprise = Self(rawValue: 5)
        public static let developerID = Self(rawValue: 6)

        package static let names: [Self: String] = [
            .system: "system", .testFlight: "testflight", .development: "development", .appStore: "app_store",
            .enterprise: "enterprise", .developerID: "developer_id",
        ]

        public var description: String { Self.names[self] ?? "category \(rawValue)" }
    }

    public let distribution: Distribution?
    /// The app's `CFBundleVersion`.
    public let version: String?

    /// Reads the end of authenticator data. The flags are not asked: Apple has sent extensions without ED.
    init(from reader: inout ByteReader) throws {
        let extensions = try reader.isAtEnd ? [:] : CBOR(from: &reader).map.required("the map of extensions")
        try reader.expectEnd()
        version = try extensions["apple_bundle_version_01"].map { try $0.text.required("the bundle version") }
        distribution = try extensions["apple_validation_category_01"].map {
            var reader = try ByteReader(
                $0.bytes.required("the validation category"), subject: "the validation category")
            let number = try reader.littleEndian(UInt32.self)
            try reader.expectEnd()
            return Distribution(rawValue: number)
        }
    }
}
