import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify

#if canImport(COpenSSL)
    import COpenSSL
#endif

/// JSON as Foundation reads it.
enum FoundationJSON: Decodable {
    case plain(JSON)
    /// Nil for one that is too small for a `Double`, which Foundation will not round to zero.
    case number(Double?)
    case array([FoundationJSON])
    case object([String: FoundationJSON])

    init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        if value.decodeNil() {
            self = .plain(.null)
        } else if let plain = (try? value.decode(String.self))?.json ?? (try? value.decode(Bool.self))?.json {
            self = .plain(plain)
        } else if let members = try? value.decode([String: FoundationJSON].self) {
            self = .object(members)
        } else {
            self = (try? value.decode([FoundationJSON].self)).map(Self.array) ?? .number(try? value.decode(Double.self))
        }
    }

    func agrees(with ours: JSON) -> Bool {
        switch (self, ours) {
        case (.plain(let value), _): value.serialized == ours.serialized
        case (.number(let number), .integer(let value)): number == Double(value)
        case (.number(let number), .real(let value)): number ?? 0 == value
        case (.array(let theirs), .array(let items)): theirs.elementsEqual(items) { $0.agrees(with: $1) }
        case (.object(let theirs), .object(let object)):
            theirs.count == object.members.count
                && object.members.allSatisfy { theirs[$0.name]?.agrees(with: $0.value) == true }
        default: false
        }
    }
}

/// Comparisons with OpenSSL's readers. They are left out where that is not the backend.
enum OpenSSLReader {
    static func compare(_ item: DER) throws {
        #if canImport(COpenSSL)
            var (length, number, kind): (Int, Int32, Int32) = (0, 0, 0)
            // OpenSSL wants a byte after a long length, even one of zero.
            let flags = read(item.encoded + [0]) { ASN1_get_object($0, &length, &number, &kind, $1) }
            try hold(
                length == item.content.count && number == item.tag.number && kind | flags == item.tag.form,
                "OpenSSL reads the same tag and length")
        #endif
    }

    static func compare(_ key: PublicKey) throws {
        #if canImport(COpenSSL)
            let theirs = read(key.spki) { d2i_PUBKEY(nil, $0, $1) }
            defer { EVP_PKEY_free(theirs) }
            try hold(theirs != nil, "OpenSSL reads the key as we write it")
        #endif
    }

    /// We read some certificates that OpenSSL does not, since devices make them.
    static func compare(_ certificate: Certificate) throws {
        #if canImport(COpenSSL)
            guard let theirs = read(certificate.der, { d2i_X509(nil, $0, $1) }) else { return }
            defer { X509_free(theirs) }
            try hold(X509_get_version(theirs) + 1 == certificate.version, "OpenSSL reads the same version")
            try hold(X509_get_ext_count(theirs) == certificate.extensions.count, "OpenSSL reads as many extensions")
            guard let expiry = certificate.notAfter?.unixSeconds, expiry > 0 else { return }
            try hold(ASN1_TIME_cmp_time_t(X509_get0_notAfter(theirs), Int(expiry)) == 0, "OpenSSL reads that expiry")
        #endif
    }

    #if canImport(COpenSSL)
        private static func read<Value>(
            _ bytes: [UInt8], _ call: (UnsafeMutablePointer<UnsafePointer<UInt8>?>, Int) -> Value
        ) -> Value {
            defer { ERR_clear_error() }
            return bytes.withUnsafeBufferPointer { buffer in
                var cursor = buffer.baseAddress
                return call(&cursor, buffer.count)
            }
        }
    #endif
}
