import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Builds an X.509 certificate for a test.
package struct TestCertificate: Sendable {
    /// A certificate with its private key, and the chain from it up to its root.
    package struct Issued: Sendable {
        package let key: PrivateKey
        package let subject: DER
        /// DER, leaf first and root last.
        package let chain: [[UInt8]]

        package var der: [UInt8] { chain.first ?? [] }
        package var pem: String { PEM.encode(der, label: "CERTIFICATE") }
    }

    package var subject: DER
    package var serial = [1] + Random.bytes(9)
    /// The years 2020 to 2099, which suits any clock that a test is likely to have.
    package var validity = Date(unixSeconds: 1_577_836_800)...Date(unixSeconds: 4_102_444_799)
    package var extensions: [DER] = []
    /// SHA-256, SHA-384 or SHA-1.
    package var hash = Hash.sha256
    package var isVersion1 = false

    package init(subject: DER, extensions: [DER] = []) {
        self.subject = subject
        self.extensions = extensions
    }

    package init(_ commonName: String, extensions: [DER] = []) {
        self.init(subject: Self.name([3: commonName]), extensions: extensions)
    }

    /// Each key is the last arc of an attribute under 2.5.4: 3 CN, 5 serialNumber, 6 C, 10 O, 11 OU.
    package static func name(_ attributes: KeyValuePairs<UInt64, String>) -> DER {
        .sequence(attributes.map { DER(.set, DER.sequence([.oid(2, 5, 4, $0), DER(.utf8String, $1.bytes)]).encoded) })
    }

    package static func makeExtension(_ id: DER, _ value: DER, critical: Bool = false) -> DER {
        .sequence([id] + (critical ? [.flag(true)] : []) + [DER(.octetString, value.encoded)])
    }

    /// The basic constraints of a CA.
    package static func authority(pathLength: Int64? = nil) -> DER {
        makeExtension(
            .oid(2, 5, 29, 19), .sequence([.flag(true)] + (pathLength.map { [.number($0)] } ?? [])), critical: true)
    }

    /// Certifies `key`, or else a new P-256 key. Without an issuer the certificate signs itself.
    package func issued(by issuer: Issued? = nil, key: PrivateKey? = nil) throws -> Issued {
        let key = try key ?? PrivateKey(generating: .p256)
        let signer = issuer?.key ?? key
        let (scheme, algorithm) = signatureAlgorithm(isElliptic: signer.publicKey.curve != nil)
        var fields: [DER] = isVersion1 ? [] : [.tagged(0, .number(2))]
        fields += [.integer(magnitude: serial), algorithm, issuer?.subject ?? subject]
        fields += [.sequence([validity.lowerBound, validity.upperBound].map(Self.time)), subject]
        fields.append(try DER(decoding: key.publicKey.spki))
        if !extensions.isEmpty { fields.append(.tagged(3, .sequence(extensions))) }
        let tbs = DER.sequence(fields)
        let certificate = DER.sequence([tbs, algorithm, .bits(try signer.signature(of: tbs.encoded, scheme: scheme))])
        return Issued(key: key, subject: subject, chain: [certificate.encoded] + (issuer?.chain ?? []))
    }

    private func signatureAlgorithm(isElliptic: Bool) -> (SignatureScheme, DER) {
        let step: UInt64 = hash == .sha384 ? 1 : 0
        guard isElliptic else {
            let id = DER.oid(1, 2, 840, 113_549, 1, 1, hash == .insecureSHA1 ? 5 : 11 + step)
            return (.rsaPKCS1(hash), .sequence([id, .null]))
        }
        let id: DER = hash == .insecureSHA1 ? .oid(1, 2, 840, 10045, 4, 1) : .oid(1, 2, 840, 10045, 4, 3, 2 + step)
        return (.ecdsa(hash), .sequence([id]))
    }

    private static func time(_ date: Date) -> DER {
        let digits = Date.ISO8601FormatStyle().format(date).bytes.filter(\.isASCIIDigit) + "Z".bytes
        let isBefore2050 = digits.lexicographicallyPrecedes("2050".bytes)
        return isBefore2050 ? DER(.universal(23), Array(digits.dropFirst(2))) : DER(.universal(24), digits)
    }
}

extension DER {
    /// An INTEGER that is not negative.
    package static func number(_ value: Int64) -> DER { .integer(magnitude: value.bigEndianBytes) }
    package static func flag(_ value: Bool) -> DER { DER(.boolean, [value ? 0xFF : 0]) }
    package static func tagged(_ number: UInt32, _ item: DER) -> DER { DER(.explicit(number), item.encoded) }
    package static func setOf(_ items: [DER]) -> DER { DER(.set, items.flatMap(\.encoded)) }
}
