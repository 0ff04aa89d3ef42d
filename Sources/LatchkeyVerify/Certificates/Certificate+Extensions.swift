extension Certificate {
    package struct Extension: Sendable {
        package let id: DER
        package let isCritical: Bool
        /// The content of the OCTET STRING.
        package let value: [UInt8]

        static func list(_ tagged: DER) throws -> [Extension] {
            let extensions = try DER(decoding: tagged.content).children().map { item in
                let parts = try item.children(atLeast: 2)
                // Encoded afresh, so that a padded length cannot disguise an identifier.
                return try Extension(
                    id: DER(.objectIdentifier, parts[0].content(.objectIdentifier)),
                    isCritical: parts.count > 2 && parts[1].boolean(),
                    value: parts[parts.count - 1].content(.octetString))
            }
            guard Set(extensions.map(\.id.content)).count == extensions.count else {
                throw MalformedInput("a certificate has the same extension twice")
            }
            return extensions
        }
    }

    package subscript(extension id: DER) -> Extension? { extensions.first { $0.id == id } }

    /// Nil when the certificate has no such extension.
    package func basicConstraints() throws -> (isAuthority: Bool, pathLength: Int64?)? {
        try self[extension: .basicConstraints].map {
            let parts = try DER(decoding: $0.value).children()
            return (
                try parts.first { $0.tag == .boolean }?.boolean() ?? false,
                try parts.first { $0.tag == .integer }?.integer()
            )
        }
    }

    /// Whether the key usage, if there is one, has one of these bits in its first byte.
    func allowsKeyUsage(_ bits: UInt8) throws -> Bool {
        try self[extension: .keyUsage].map { try (DER(decoding: $0.value).bits().first ?? 0) & bits != 0 } ?? true
    }

    /// The items of an extension that is a SEQUENCE; none when it is absent.
    func items(ofExtension id: DER) throws -> [DER] {
        try self[extension: id].map { try DER(decoding: $0.value).children() } ?? []
    }
}

extension DER {
    static let keyUsage = oid(2, 5, 29, 15)
    static let subjectAlternativeName = oid(2, 5, 29, 17)
    static let basicConstraints = oid(2, 5, 29, 19)
    static let certificatePolicies = oid(2, 5, 29, 32)
    static let extendedKeyUsage = oid(2, 5, 29, 37)
}
