import LatchkeyCoding
import LatchkeyCore
import LatchkeySupport
import LatchkeyVerify

struct UAFSettings: Sendable {
    /// PEM files, each starting with a certificate that a proxy shows to clients.
    let proxyCertificateFiles: [String]
    let requiresChannelBinding: Bool
    let versions: [UAFVersion]
    let trustsBuiltInAuthenticators: Bool

    init(reader: SettingsReader) throws {
        proxyCertificateFiles = try reader.files("server_certificates") { path in
            _ = try Self.leafCertificate(inFile: path)
            return path
        }
        requiresChannelBinding = try reader.optional("require_channel_binding", .bool) ?? false
        let names = try reader.optional("versions", .filledList(of: .choice(of: UAFVersion.supported.map { "\($0)" })))
        versions = UAFVersion.supported.filter { names?.contains($0.description) ?? true }
        trustsBuiltInAuthenticators = try reader.optional("built_in_authenticators", .bool) ?? true
    }

    static func leafCertificate(inFile path: String) throws -> [UInt8] {
        guard let der = try PEM.decode(TextFile.read(path), label: "CERTIFICATE").first else {
            throw MalformedInput("\(path) holds no PEM certificate")
        }
        return try Certificate(der: der).der
    }
}
