/// What the flows share. It holds no state that another node would need.
final class Services: Sendable {
    let settings: Settings
    let database: any Database
    let transport: any HTTPTransport
    let clock: any WallClock
    let log: Log
    let adminTokenHash: [UInt8]
    let sealingEpoch: SealingEpoch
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
        sealingEpoch = try await SealingEpoch(settings: settings, secrets: secrets, database: database)
        adminTokenHash = secrets.adminTokenHash
        tagger = Tagger(key: try secrets.key(for: "tags"))
        foreignKeys = ForeignKeys(transport: transport, clock: clock, log: log)
        trustData = try await TrustData(settings: settings, transport: transport, clock: clock, log: log)
        uaf = try await UAFServices(settings: settings, transport: transport, clock: clock, log: log)
        signingKeys = try await SigningKeys(
            database: database, encryptionKey: secrets.key(for: "signing keys"),
            algorithms: Set([.es256] + settings.clients.map(\.idTokenAlgorithm)), at: clock.now.unixSeconds)
    }

    var sealer: Sealer { sealingEpoch.sealer }
    var issuer: String { settings.site.issuer }
}
