/// The key of seals, which changes when a backup is restored, since a backup cannot know what was spent after it.
final class SealingEpoch: Sendable {
    private let installation: Installation
    private let secrets: ServerSecrets
    private let database: any Database
    private let current: Locked<(name: String, sealer: Sealer)>

    /// Throws when the database does not belong with the settings.
    init(settings: Settings, secrets: ServerSecrets, database: any Database) async throws {
        installation = Installation(settings: settings, secretCheck: try secrets.key(for: "check").base64URL)
        self.secrets = secrets
        self.database = database
        current = Locked(try await Self.load(installation, secrets: secrets, from: database))
    }

    var sealer: Sealer { current.withLock { $0.sealer } }

    /// A node may outlive its database, and be pointed at a restored one.
    func follow() async throws {
        let stored = try await database.read { try $0.property(.sealingEpoch) }
        guard stored != current.withLock({ $0.name }) else { return }
        let fresh = try await Self.load(installation, secrets: secrets, from: database)
        current.withLock { $0 = fresh }
    }

    private static func load(_ installation: Installation, secrets: ServerSecrets, from database: any Database)
        async throws -> (name: String, sealer: Sealer)
    {
        let name = try await database.write(installation.confirm)
        return (name, Sealer(key: try secrets.key(for: "seals " + name)))
    }
}
