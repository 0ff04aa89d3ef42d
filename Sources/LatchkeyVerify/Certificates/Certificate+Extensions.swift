import LatchkeyCoding
import LatchkeyCrypto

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

    /// Whether it names exactly this host, which is in lower case. A wildcard does not count.
    func isIssued(toHost host: String) throws -> Bool {
        let names = try items(ofExtension: .subjectAlternativeName).filter { $0.tag == .implicit(2) }
            .map { try String(certificateText: $0.content) }
        return (names.isEmpty ? [subject[.commonName] ?? ""] : names).map(\.asciiLowercased).containsSameBytes(as: host)
    }

    /// The SHA-1 hash of the public key, by which FIDO's metadata names a U2F model.
    func keyIdentifier() throws -> [UInt8] {
        Hash.insecureSHA1.digest(try subjectPublicKeyInfo.children(atLeast: 2)[1].bits())
    }

    /// The nonce that Apple puts into the certificates of both App Attest and WebAuthn.
    func appleNonce() throws -> [UInt8] {
        let tagged = try items(ofExtension: .appleNonce).first { $0.tag == .explicit(1) }
        return try DER(decoding: tagged.required("the certificate's nonce").content).content(.octetString)
    }
}

extension DER {
    static let keyUsage = oid(2, 5, 29, 15)
    static let subjectAlternativeName = oid(2, 5, 29, 17)
    static let basicConstraints = oid(2, 5, 29, 19)
    static let certificatePolicies = oid(2, 5, 29, 32)
    static let extendedKeyUsage = oid(2, 5, 29, 37)
    static let appleNonce = oid(1, 2, 840, 113_635, 100, 8, 2)
    static let androidKeyDescription = oid(1, 3, 6, 1, 4, 1, 11129, 2, 1, 17)
}
