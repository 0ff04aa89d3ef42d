import LatchkeyCoding

extension SecurityKey {
    /// What a verified user lets this connection do. A CTAP 2.0 key grants everything at once.
    public struct Permissions: OptionSet, Sendable {
        public let rawValue: UInt8

        public init(rawValue: UInt8) {
            self.rawValue = rawValue
        }

        /// Needs an RP ID.
        public static let makeCredential = Self(rawValue: 0x01)
        /// Needs an RP ID.
        public static let getAssertion = Self(rawValue: 0x02)
        /// Listing, renaming and deleting discoverable credentials.
        public static let manageCredentials = Self(rawValue: 0x04)
        /// Enrolling, listing, renaming and deleting fingerprints.
        public static let manageFingerprints = Self(rawValue: 0x08)
        /// Writing and deleting large blobs.
        public static let writeLargeBlobs = Self(rawValue: 0x10)
        /// Changing the key's configuration.
        public static let configure = Self(rawValue: 0x20)
    }

    /// Drops the token that verifying the user earned. Later requests go without it.
    public func forgetVerification() {
        session.withLock { $0.token = nil }
    }

    /// The token, if there is one that covers this use.
    func token(for permission: Permissions, rpID: String? = nil) -> PINToken? {
        guard let token = session.withLock({ $0.token }), token.permissions.contains(permission) else { return nil }
        guard let rpID, let bound = token.rpID else { return token }
        return bound.isSameBytes(as: rpID) ? token : nil
    }

    func requireToken(for permission: Permissions, rpID: String? = nil) throws -> PINToken {
        if let token = token(for: permission, rpID: rpID) { return token }
        throw info.isProtected
            ? SecurityKeyError(.pinRequired, "the security key needs its PIN for this request")
            : SecurityKeyError(.pinNotSet, "this request needs a PIN, and the security key has none; set one first")
    }

    /// For the commands that a key without a PIN lets anyone use.
    func tokenIfProtected(for permission: Permissions) throws -> PINToken? {
        info.isProtected ? try requireToken(for: permission) : nil
    }

    /// A touch uses up a scoped token, but for large blobs (CTAP 2.1, section 6.1.2, step 14).
    func spendToken() {
        session.withLock { if $0.info.hasScopedTokens { $0.token?.permissions.formIntersection(.writeLargeBlobs) } }
    }
}

/// A pinUvAuthToken.
struct PINToken: Sendable {
    let pinProtocol: PINProtocol
    let bytes: [UInt8]
    var permissions: SecurityKey.Permissions
    let rpID: String?

    func authenticate(_ message: [UInt8]) -> CBOR { .bytes(pinProtocol.authenticate(message, key: bytes)) }
}
