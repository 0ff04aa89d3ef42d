struct UAFSettings: Sendable {
    /// PEM files, each starting with a certificate that a proxy shows to clients.
    let proxyCertificateFiles: [String]
    let requiresChannelBinding: Bool
    let versions: [UAFVersion]
    let trustsBuiltInAuthenticators: Bool

    init(reader: SettingsReader) throws {
        self = try reader.section("uaf", Self.init(section:))
    }

    private init(section: SettingsReader) throws {
        proxyCertificateFiles = try section.files("server_certificates") { path in
            _ = try UAFServices.leafCertificate(inFile: path)
            return path
        }
        requiresChannelBinding = try section.optional("require_channel_binding", .bool) ?? false
        let names = try section.optional("versions", .filledList(of: .choice(of: UAFVersion.supported.map { "\($0)" })))
        versions = UAFVersion.supported.filter { names?.contains($0.description) ?? true }
        trustsBuiltInAuthenticators = try section.optional("built_in_authenticators", .bool) ?? true
    }
}
