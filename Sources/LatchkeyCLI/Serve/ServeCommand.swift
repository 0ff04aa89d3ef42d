import LatchkeyHTTPClient
import LatchkeyHTTPServer
import LatchkeyServer

enum ServeCommand {
    static let command = Command(
        name: "serve", summary: "Run the server.",
        options: [
            SettingsOptions.config, SettingsOptions.data, SettingsOptions.listen, SettingsOptions.issuer,
            SettingsOptions.database,
        ],
        run: serve)

    @Sendable private static func serve(_ invocation: Invocation) async throws {
        let settings = try invocation.settings()
        let tls = try settings.tls.map {
            HTTPServer.TLS(certificatePEM: try TextFile.read($0.certificatePath), keyPEM: try TextFile.read($0.keyPath))
        }
        let socket = try ListeningSocket(host: settings.site.listenHost, port: settings.site.listenPort)
        let secrets = try ServerSecrets(settings: settings, environment: invocation.environment)
        let database = try settings.openDatabase(creating: true)
        let log = Log(write: { Terminal.note($0) })
        let server = try await Server(
            settings: settings, secrets: secrets, database: database, transport: SystemTransport(), log: log)
        let invitation = try await server.firstInvitationLink()
        let stopSignals = Signals.stops()
        let http = try HTTPServer(socket: socket, tls: tls, handler: server)
        log.info(
            "ready",
            ["issuer": settings.site.issuer, "host": settings.site.listenHost, "port": Int(settings.site.listenPort)])
        if let invitation { welcome(with: invitation) }

        let maintenance = Task { await server.maintain() }
        for await _ in stopSignals { break }
        log.info("stopping")
        maintenance.cancel()
        await http.stop()
        await maintenance.value
        await database.close()
    }

    private static func welcome(with link: String) {
        Terminal.result("\nOpen this link to create a passkey for the user \"admin\":\n\n\(link)\n")
        if let code = Terminal.qrCode(link) { Terminal.result(code + "\n") }
        Terminal.result("Then, in another terminal: latchkey login\n")
    }
}
