import LatchkeyCoding

/// What a WebAuthn authenticator says, and signs, about an operation.
package struct AuthenticatorData: Sendable {
    package struct Flags: OptionSet, Sendable {
        package let rawValue: UInt8

        package init(rawValue: UInt8) {
            self.rawValue = rawValue
        }

        package static let userPresent = Flags(rawValue: 0x01)
        package static let userVerified = Flags(rawValue: 0x04)
        package static let backupEligible = Flags(rawValue: 0x08)
        package static let backedUp = Flags(rawValue: 0x10)
        static let hasCredential = Flags(rawValue: 0x40)
        static let hasExtensions = Flags(rawValue: 0x80)
    }

    package struct Credential: Sendable {
        package var aaguid: [UInt8]
        package var id: [UInt8]
        /// A COSE_Key.
        package var publicKey: CBOR

        package init(aaguid: [UInt8], id: [UInt8], publicKey: CBOR) {
            self.aaguid = aaguid
            self.id = id
            self.publicKey = publicKey
        }
    }

    package var rpIDHash: [UInt8]
    package var flags: Flags
    package var signCount: UInt32
    package var credential: Credential?
    package var extensions: CBOR?

    package init(
        rpIDHash: [UInt8], flags: Flags, signCount: UInt32, credential: Credential? = nil, extensions: CBOR? = nil
    ) {
        self.rpIDHash = rpIDHash
        self.flags = flags
        self.signCount = signCount
        self.credential = credential
        self.extensions = extensions
    }

    package init(decoding bytes: [UInt8]) throws {
        var reader = ByteReader(bytes, subject: "the authenticator data")
        try self.init(from: &reader)
        try reader.expectEnd()
    }

    /// Reads what the flags announce, and leaves what follows.
    package init(from reader: inout ByteReader) throws {
        rpIDHash = try reader.bytes(32)
        flags = Flags(rawValue: try reader.byte())
        signCount = try reader.bigEndian(UInt32.self)
        if flags.contains(.hasCredential) {
            let aaguid = try reader.bytes(16)
            let id = try reader.bytes(reader.bigEndian(UInt16.self))
            credential = Credential(aaguid: aaguid, id: id, publicKey: try CBOR(from: &reader))
        }
        if flags.contains(.hasExtensions) {
            extensions = try CBOR(from: &reader)
            guard extensions?.map != nil else { throw MalformedInput("the authenticator's extensions are not a map") }
        }
    }

    /// For an authenticator. A verifier hashes the bytes that arrived, never these.
    package var encoded: [UInt8] {
        var flags = flags.subtracting([.hasCredential, .hasExtensions])
        var tail: [UInt8] = []
        if let credential {
            flags.insert(.hasCredential)
            tail += credential.aaguid + UInt16(clamping: credential.id.count).bigEndianBytes + credential.id
            tail += credential.publicKey.encoded
        }
        if let extensions {
            flags.insert(.hasExtensions)
            tail += extensions.encoded
        }
        return rpIDHash + [flags.rawValue] + signCount.bigEndianBytes + tail
    }
}
