import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeySupport

/// The hashes of the secrets that a client may send. There are two while one is being replaced.
struct ClientSecrets: Sendable {
    private static let minimumLength = 32
    private static let maximumFileBytes = 4096

    private let hashes: [[UInt8]]

    /// `type` is the client's, if it names one. No error shows a secret.
    init(reader: SettingsReader, type: String?, site: Site) throws {
        let oneOrMore = JSON.Shape<[String]>("a string or a list of strings") { json in
            json.string.map { [$0] } ?? JSON.Shape.strings.read(json)
        }
        let written = try (reader.optional("client_secret", oneOrMore) ?? []).filter { !$0.isEmpty }
        let filed = try reader.file("client_secret_file", Self.secrets(inFile:)) ?? []
        for (name, secrets) in [("client_secret", written), ("client_secret_file", filed)] where !secrets.isEmpty {
            guard type != nil else {
                throw reader.error(
                    name, "would not be checked, since the client is native; set type to confidential, or remove it")
            }
            let isShort = secrets.contains { $0.utf8.count < Self.minimumLength }
            if type == "confidential", isShort, !site.isLoopback {
                throw reader.error(
                    name, "must have \(Self.minimumLength) characters or more; make one with: openssl rand -hex 32")
            }
        }
        guard written.count + filed.count <= 2 else {
            throw reader.error(
                filed.isEmpty ? "client_secret" : "client_secret_file",
                "gives the client more than two secrets; keep only the old and the new one")
        }
        hashes = type == "confidential" ? (written + filed).map(\.bytes.sha256) : []
    }

    var count: Int { hashes.count }
    var isEmpty: Bool { hashes.isEmpty }

    func accepts(_ secret: String) -> Bool {
        let sent = secret.bytes.sha256
        return hashes.contains { $0.isSameSecret(as: sent) }
    }

    /// One on each line.
    private static func secrets(inFile path: String) throws -> [String] {
        let lines = try TextFile.read(path, limit: maximumFileBytes).split(atByte: "\n")
        let secrets = lines.map(\.trimmed).filter { !$0.isEmpty }
        guard !secrets.isEmpty else { throw MalformedInput("\(path) is empty") }
        return secrets
    }
}
