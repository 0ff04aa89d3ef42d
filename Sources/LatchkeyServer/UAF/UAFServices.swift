import Dispatch

/// What UAF derives from files and keeps: the models, and the certificates that proxies show to clients.
final class UAFServices: Sendable {
    private static let secondsBetweenReads: Int64 = 10

    private let files: [String]
    private let log: Log
    private let state: Locked<(certificates: [[UInt8]], readAt: Int64)>
    private let models = Locked<(edition: [Int64?], all: [UAFMetadata])?>(nil)
    private let parties = Locked<[String: (edition: [Int64?], party: UAFRelyingParty)]>([:])

    init(settings: Settings, transport: any HTTPTransport, clock: any WallClock, log: Log) async throws {
        files = settings.uaf.proxyCertificateFiles
        guard settings.tls != nil || !files.isEmpty || !settings.uaf.requiresChannelBinding else {
            throw SettingsError("the setting uaf.require_channel_binding needs tls, or uaf.server_certificates")
        }
        for entry in settings.attestation.statements.entries {
            do {
                _ = try UAFMetadata(entry)
            } catch {
                throw SettingsError("the setting metadata is wrong for the AAID \(entry.aaid ?? ""): \(error)")
            }
        }
        self.log = log
        state = try Locked((files.map(Self.leafCertificate), 0))
    }

    /// A statement of a BLOB that cannot be read is left out, and so not trusted.
    func models(in trust: TrustData) -> [UAFMetadata] {
        let edition = trust.metadataEdition
        if let kept = models.withLock({ $0 }), kept.edition == edition { return kept.all }
        let all = trust.metadata.entries.compactMap { try? UAFMetadata($0) }
        models.withLock { $0 = (edition, all) }
        return all
    }

    /// A client's verifier is made from the models once for each edition of the metadata.
    func party(forClient id: String, trusting trust: TrustData, make: ([UAFMetadata]) -> UAFRelyingParty)
        -> UAFRelyingParty
    {
        let edition = trust.metadataEdition
        if let kept = parties.withLock({ $0[id] }), kept.edition == edition { return kept.party }
        let party = make(models(in: trust))
        parties.withLock { $0[id] = (edition, party) }
        return party
    }

    var proxyCertificates: [[UInt8]] { state.withLock { $0.certificates } }

    /// Reads the files again, so that a renewed certificate locks nobody out. Returns whether one is new.
    ///
    /// The one that it replaces stays good, since connections that began under it may still be open.
    func lookForRenewal(at now: Int64) async -> Bool {
        let isDue = state.withLock { state in
            guard abs(now - state.readAt) >= Self.secondsBetweenReads else { return false }
            state.readAt = now
            return true
        }
        guard isDue else { return false }
        let found: [[UInt8]] = await withCheckedContinuation { continuation in
            DispatchQueue.global().async { [files] in
                continuation.resume(returning: files.compactMap { try? Self.leafCertificate(inFile: $0) })
            }
        }
        if found.count < files.count { log.warning("a certificate for UAF channel binding cannot be read") }
        return state.withLock { state in
            guard !found.allSatisfy(state.certificates.contains) else { return false }
            state.certificates = found + state.certificates.filter { !found.contains($0) }.prefix(files.count)
            return true
        }
    }

    static func leafCertificate(inFile path: String) throws -> [UInt8] {
        guard let der = try PEM.decode(TextFile.read(path), label: "CERTIFICATE").first else {
            throw MalformedInput("\(path) holds no PEM certificate")
        }
        return try Certificate(der: der).der
    }
}
