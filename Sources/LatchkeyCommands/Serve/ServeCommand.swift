import LatchkeyCoding
import LatchkeyCore
import LatchkeyHTTPClient
import LatchkeyHTTPServer
import LatchkeySMTP
import LatchkeyServer
import LatchkeySupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

enum ServeCommand {
    static let command = Command(
        name: "serve", summary: "Run the server.",
        options: [
            SettingsOptions.config, SettingsOptions.data, SettingsOptions.listen, SettingsOptions.issuer,
            SettingsOptions.database,
        ],
        run: serve)

    @Sendable private static func serve(_ invocation: Invocation) async throws {
        let reloads = try Signals.reloads()
        Signals.surviveFileSizeLimit()
        let settings = try invocation.settings()
        let certificate = try ServedCertificate(settings)
        let socket = try listen(at: settings.site)
        // The database comes first: secrets without one are the sign that it has been lost.
        let database = try await settings.openDatabaseToServe()
        try settings.protectSecretFiles(environment: invocation.environment)
        let secrets = try ServerSecrets(settings: settings, environment: invocation.environment)
        try await settings.requireDurability(of: database)
        let writer = LogWriter()
        defer { writer.flush() }
        let log = Log(write: writer.write)
        var outgoing = SystemTransport.Settings()
        outgoing.extraRootsFile = invocation.environment["LATCHKEY_CA_FILE"]
        let limits = httpLimits(settings.capacity, log: log)
        let server = try await Server(
            settings: settings, secrets: secrets, database: database, transport: SystemTransport(outgoing),
            newOutboxTransport: { [roots = outgoing.extraRootsFile] in outboxTransport(extraRootsFile: roots) },
            mailTransport: settings.mailServer.map {
                SMTPTransport(server: $0, extraRootsFile: outgoing.extraRootsFile)
            },
            connections: limits.connections, log: log)
        markAsUsed(settings.data, log: log)
        let invitation = try await server.firstInvitationLink()
        if let problem = certificate?.problem(for: settings.site, at: Date()) { log.warning(problem) }
        if let certificate { server.present(certificate: certificate.leaf.der) }

        let stopSignals = try Signals.stops()
        let http = try HTTPServer(
            socket: socket, tls: certificate?.identity, limits: limits, handler: server)
        let expiry = Locked(certificate?.expiry)
        server.metrics.include { [start = Date()] in
            let dropped = Metrics.Reading(
                "latchkey_log_lines_dropped_total", "Log lines lost.", Double(writer.droppedCount))
            let ends = expiry.withLock { $0 }.map {
                Metrics.Reading("latchkey_tls_certificate_expiry_seconds", "When it expires.", Double($0.unixSeconds))
            }
            return .engine(http.statistics) + .process(startedAt: start) + [dropped, ends].compactMap { $0 }
        }
        log.info(
            "ready",
            ["issuer": settings.site.issuer, "host": settings.site.listenHost, "port": Int(settings.site.listenPort)])
        if let invitation {
            // So that the log's lines do not fall into the middle of it.
            writer.flush()
            welcome(with: invitation, settings: settings)
        }

        let maintenance = Task { await server.maintain() }
        let reloading = Task {
            for await _ in reloads {
                if let fresh = reloadedCertificate(settings, log: log) {
                    server.present(certificate: fresh.leaf.der)
                    http.use(fresh.identity)
                    expiry.withLock { $0 = fresh.expiry }
                    log.info("reloaded the certificate", ["expires": fresh.expiry.formatted(.iso8601)])
                }
                await server.reloadClients()
            }
        }
        for await _ in stopSignals { break }
        log.info("stopping")
        reloading.cancel()
        maintenance.cancel()
        await http.stop()
        await maintenance.value
        await reloading.value
        await database.close()
    }

    private static func listen(at site: Site) throws -> ListeningSocket {
        do {
            return try ListeningSocket(host: site.listenHost, port: site.listenPort)
        } catch let error as SystemFailure where error.code == EADDRINUSE {
            // On loopback the port follows the issuer, by which the other commands find the server.
            let setting = site.isLoopback ? "issuer, and in listen if that is set" : "listen"
            throw CommandFailure(
                "\(error). Stop the program that has this port, which may be another 'latchkey serve', "
                    + "or name another port in the setting \(setting)")
        } catch let error as SystemFailure {
            throw CommandFailure(
                "\(error). Set listen to an address of this machine, and a port that this user may use")
        }
    }

    private static func outboxTransport(extraRootsFile: String?) -> SystemTransport {
        var settings = SystemTransport.Settings()
        settings.timeout = .seconds(Outbox.requestSeconds)
        settings.maximumReplyBytes = 1 << 20
        settings.extraRootsFile = extraRootsFile
        return SystemTransport(settings)
    }

    /// A node on PostgreSQL may have no folder that it can write to.
    private static func markAsUsed(_ folder: DataFolder, log: Log) {
        do {
            try folder.markAsUsed()
        } catch {
            log.warning("a later start on an empty database will not be noticed", ["cause": "\(error)"])
        }
    }

    private static func httpLimits(_ settings: CapacityLimits, log: Log) -> HTTPLimits {
        let limits = HTTPLimits(
            connections: Int(settings.connections),
            idleTime: .seconds(settings.idleSeconds), requestTime: .seconds(settings.requestSeconds))
        if limits.connections < settings.connections {
            log.warning(
                "the limit on open files allows fewer connections than limits.connections",
                ["connections": limits.connections])
        }
        return limits
    }

    /// A renewal that went wrong must not take down a server that works.
    private static func reloadedCertificate(_ settings: Settings, log: Log) -> ServedCertificate? {
        do {
            guard let fresh = try ServedCertificate(settings) else {
                log.info("there is no certificate to reload")
                return nil
            }
            if let problem = fresh.problem(for: settings.site, at: Date()) { log.warning(problem) }
            return fresh
        } catch {
            log.error("cannot reload the certificate; the old one stays in use", ["cause": "\(error)"])
            return nil
        }
    }

    private static func welcome(with link: String, settings: Settings) {
        if !settings.hasFile {
            Terminal.note("\nThere is no latchkey.json in this folder, so the defaults are in use.")
        }
        Terminal.result("\nOpen this link to create a passkey for the user \"admin\":\n\n\(link)\n")
        Terminal.showQRCode(of: link, on: .standardOutput)
        Terminal.result("\nThe console is at \(settings.site.issuer)/admin\n")
    }
}
