/// What the flows share. It holds no state that another node would need.
final class Services: Sendable {
    let settings: Settings
    let database: any Database
    let transport: any HTTPTransport
    let clock: any WallClock
    let log: Log
    let adminTokenHash: [UInt8]
    let sealer: Sealer
    let tagger: Tagger
    let signingKeys: SigningKeys
    let foreignKeys: ForeignKeys
    let trustData: TrustData
    let uaf: UAFServices
    let allowances = StrangerAllowances()

    init(
        settings: Settings, secrets: ServerSecrets, database: any Database, transport: any HTTPTransport,
        clock: any WallClock, log: Log
    ) async throws {
        self.settings = settings
        self.database = database
        self.transport = transport
        self.clock = clock
        self.log = log
        try await database.migrate()
        let installation = Installation(settings: settings, secretCheck: try secrets.key(for: "check").base64URL)
        let epoch = try await database.write(installation.confirm)
        adminTokenHash = secrets.adminTokenHash
        sealer = Sealer(key: try secrets.key(for: "seals " + epoch))
        tagger = Tagger(key: try secrets.key(for: "tags"))
        foreignKeys = ForeignKeys(transport: transport, clock: clock, log: log)
        trustData = try await TrustData(settings: settings, transport: transport, clock: clock, log: log)
        uaf = try await UAFServices(settings: settings, transport: transport, clock: clock, log: log)
        signingKeys = try await SigningKeys(
            database: database, encryptionKey: secrets.key(for: "signing keys"),
            algorithms: Set([.es256] + settings.clients.map(\.idTokenAlgorithm)), at: clock.now.unixSeconds)
    }

    var issuer: String { settings.site.issuer }
}
