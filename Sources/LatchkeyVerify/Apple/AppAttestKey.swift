import LatchkeyCrypto

/// What a server stores about an App Attest key.
public struct AppAttestKey: Sendable, Equatable, Codable {
    public var publicKey: PublicKey
    /// The highest counter seen. Store a new one only if it is still the highest, in one atomic step.
    public var counter: UInt32
    /// The app that made the key. Only its assertions pass.
    public var appID: String
    public var environment: AppleApp.Environment

    public init(publicKey: PublicKey, counter: UInt32, appID: String, environment: AppleApp.Environment) {
        self.publicKey = publicKey
        self.counter = counter
        self.appID = appID
        self.environment = environment
    }
}
