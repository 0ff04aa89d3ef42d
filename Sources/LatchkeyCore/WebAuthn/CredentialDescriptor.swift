import LatchkeyCoding

/// Names a credential in an allow list or an exclude list.
public struct CredentialDescriptor: Sendable, Equatable {
    public var id: [UInt8]
    /// The hints that came with its registration.
    public var transports: [String]

    public init(id: [UInt8], transports: [String] = []) {
        self.id = id
        self.transports = transports
    }

    /// Entries of a type other than `public-key` are skipped, as WebAuthn asks.
    static func list(_ name: String, in options: JSON.Object) throws -> [CredentialDescriptor] {
        try (options.optional(name, .list(of: .object)) ?? []).filter { $0["type"]?.string == "public-key" }.map {
            try Self(id: $0.require("id", .bytes), transports: $0.optional("transports", .strings) ?? [])
        }
    }
}

extension CredentialDescriptor: JSONRepresentable {
    package var json: JSON {
        JSON.Object(["type": "public-key", "id": id.base64URL, "transports": transports.isEmpty ? nil : transports])
            .json
    }
}

/// How much a relying party wants user verification, or a discoverable credential.
public struct Requirement: RawRepresentable, Sendable, Hashable {
    public let rawValue: String

    public init(rawValue: String) {
        self.rawValue = rawValue
    }

    public static let required = Self(rawValue: "required")
    public static let preferred = Self(rawValue: "preferred")
    public static let discouraged = Self(rawValue: "discouraged")
}
