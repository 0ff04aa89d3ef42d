import LatchkeyCoding
import LatchkeySupport

/// One build of a client's iOS app.
struct IOSBuild: Sendable {
    let teamID: String
    let bundleID: String
    let isDevelopment: Bool

    init(reader: SettingsReader) throws {
        teamID = try reader.require("team_id", .identifier)
        bundleID = try reader.require("bundle_id", .identifier)
        isDevelopment = try reader.choice("environment", of: ["production", "development"]) == "development"
    }

    var appID: String { "\(teamID).\(bundleID)" }
}

/// One build of a client's Android app.
struct AndroidBuild: Sendable {
    let package: String
    /// The SHA-256 digests of its signing certificates.
    let certificateDigests: [[UInt8]]
    let playIntegrity: PlayIntegritySettings?

    init(reader: SettingsReader) throws {
        package = try reader.require("package", .identifier)
        certificateDigests = try reader.require("certificate_sha256", .oneOrMoreStrings).map { text in
            // keytool and the Play Console put colons between the bytes.
            guard let digest = try? [UInt8](hex: text.trimmed.filter { $0 != ":" }), digest.count == 32 else {
                throw reader.error("certificate_sha256", "must hold SHA-256 digests: 64 hexadecimal digits each")
            }
            return digest
        }
        playIntegrity = try reader.section("play_integrity", PlayIntegritySettings.init(reader:))
        guard !certificateDigests.isEmpty else { throw reader.error("certificate_sha256", "is empty; add a digest") }
    }

    /// What Android writes as the origin of the app's WebAuthn requests.
    var webAuthnOrigins: [String] { certificateDigests.map { "android:apk-key-hash:" + $0.base64URL } }
}

extension JSON.Shape<String> {
    /// Safe in a path, a header and a log, and the same under every kind of comparison.
    static var identifier: Self {
        Self("1 to 200 letters, digits, dots, hyphens or underscores") { json in
            json.string.flatMap { (1...200).contains($0.utf8.count) && $0.utf8.allSatisfy(\.isUnreserved) ? $0 : nil }
        }
    }
}
