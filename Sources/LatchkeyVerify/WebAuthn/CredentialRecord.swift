/// What a relying party stores about a credential.
public struct CredentialRecord: Sendable, Equatable, Codable {
    public var id: [UInt8]
    /// The `user.id` of the options that it was made with.
    public var userHandle: [UInt8]
    /// A COSE_Key.
    public var publicKey: [UInt8]
    /// The highest counter seen. Zero for an authenticator that does not count.
    public var signCount: UInt32

    public init(id: [UInt8], userHandle: [UInt8], publicKey: [UInt8], signCount: UInt32) {
        self.id = id
        self.userHandle = userHandle
        self.publicKey = publicKey
        self.signCount = signCount
    }
}
