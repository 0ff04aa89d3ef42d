import LatchkeyCoding
import LatchkeyCore

/// An authenticator that the user unlocks with a PIN or a password of the app's own. One secret serves all accounts.
///
/// The secret stops someone who holds the unlocked phone and uses the app. It does not encrypt the keys: what stops
/// someone who can read the app's storage is a `KeyStore` in secure hardware.
public struct AppSecretAuthenticator: UAFAuthenticator {
    /// Where the user stands with the secret.
    public struct Status: Sendable, Equatable {
        /// False until the first registration, and again once the last key has been removed.
        public let isSet: Bool
        /// At zero the keys have been destroyed. `removeAllKeys` or a deregistration then allows a new start.
        public let attemptsLeft: Int
        /// How long until the next try is taken.
        public let coolDown: Duration
    }

    /// What the user sees of it. Set it to translate it.
    public var label: UAFAuthenticatorInfo.Label

    let policy: SecretPolicy
    let vault: KeyVault
    let clock: any WallClock

    /// Pass an `aaid` of your own together with its metadata on the server. Keys belong to the AAID that made them.
    public init(
        _ policy: SecretPolicy, keys: any KeyStore, store: any StateStore, aaid: AAID? = nil,
        clock: any WallClock = SystemClock()
    ) {
        let model: BuiltInUAFModel = policy.isPIN ? .pin : .password
        self.policy = policy
        self.clock = clock
        vault = KeyVault(model, aaid: aaid, keys: keys, store: store)
        label = UAFAuthenticatorInfo.Label(
            title: model.title, description: "A \(policy.isPIN ? "PIN" : "password") that you choose for this app")
    }

    /// Where the user stands now. It asks them nothing.
    public func status() async throws -> Status { try await status(of: vault.item.read().secret) }

    /// Asks for the present secret, which counts as a try, and then for a new one.
    public func changeSecret(asking prompts: UAFPrompts) async throws {
        try await UAFError.catching {
            let present = try await unlocked(asking: prompts, mayEnrol: false) { $0.secret?.json["hash"] }
            let new = try await newSecret(asking: prompts)
            try await vault.item.update { ring in
                // The lock was not held while the user typed, so the secret may have been changed or locked since.
                guard ring.secret?.json["hash"] == present else {
                    throw UAFError(.authenticatorAccessDenied, "the secret was changed meanwhile")
                }
                try await refuseIfLocked(&ring)
                ring.secret = new
            }
        }
    }

    /// Deletes every key and the secret, without telling any server. This is the way out of a forgotten secret.
    public func removeAllKeys() async throws { try await vault.removeAll() }

    public func info() async throws -> UAFAuthenticatorInfo {
        var info = UAFAuthenticatorInfo(traits: vault.traits, label: label)
        let status = try await status()
        info.isReady = status.attemptsLeft > 0 && status.coolDown == .zero
        return info
    }

    public func registrations(appID: String) async throws -> [UAFRegistration] {
        try await vault.registrations(appID: appID)
    }

    public func register(_ username: String, attestationType: UInt16, context: UAFOperationContext) async throws
        -> UAFAssertionEnvelope
    {
        try await unlocked(asking: context.prompts, mayEnrol: true) {
            try await vault.register(username, in: &$0, context: context)
        }
    }

    public func authenticate(keyIDs: [[UInt8]], transaction: UAFTransaction?, context: UAFOperationContext)
        async throws -> UAFAssertionEnvelope
    {
        _ = try await vault.item.locked { try await refuseIfLocked(&$0) }
        try await vault.askToConfirm(transaction, context.prompts)
        return try await unlocked(asking: context.prompts, mayEnrol: false) { ring in
            let index = try ring.index(ofOneOf: keyIDs, appID: context.appID)
            return try await vault.sign(with: index, in: &ring, transaction: transaction, context: context)
        }
    }

    public func confirm(appID: String, keyID: [UInt8]) async throws {
        try await vault.confirm(appID: appID, keyID: keyID)
    }

    /// A lockout has destroyed the keys, so this ends it.
    public func discardUnusableKeys(appID: String) async throws { try await vault.discardUnusable(appID: appID) }

    public func deregister(appID: String, keyID: [UInt8]?) async throws {
        try await vault.deregister(appID: appID, keyID: keyID)
    }
}
