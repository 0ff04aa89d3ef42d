import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeySupport
import LatchkeyVerify

/// The settings `phone.apns`, `phone.fcm` and `phone.webhook`.
struct PushSettings: Sendable {
    /// It serves one client, or else all the others.
    typealias Entry<Service> = (clientID: String?, service: Service)

    let apns: [Entry<APNsSettings>]
    let fcm: [Entry<FCMSettings>]
    let webhooks: [Entry<Webhook>]

    init(reader: SettingsReader) throws {
        func entries<Service>(_ name: String, _ read: (SettingsReader) throws -> Service) throws -> [Entry<Service>] {
            try reader.sections(name) { try ($0.optional("client_id", .identifier), read($0)) }
        }
        apns = try entries("apns", APNsSettings.init(reader:))
        fcm = try entries("fcm", FCMSettings.init(reader:))
        webhooks = try entries("webhook", Webhook.init(reader:))
    }
}

struct APNsSettings: Sendable {
    let teamID: String
    let keyID: String
    let key: PrivateKey
    let topic: String?
    let alert: String
    let productionURL: String
    let sandboxURL: String

    init(reader: SettingsReader) throws {
        teamID = try reader.require("team_id", .identifier)
        keyID = try reader.require("key_id", .identifier)
        let key = try reader.file("key") {
            try PrivateKey(pkcs8: PEM.decode(TextFile.read($0), label: "PRIVATE KEY").first ?? [])
        }
        guard let key, JWSAlgorithm.es256.suits(key.publicKey) else {
            throw reader.error("key", "must be the path of the .p8 file from Apple")
        }
        self.key = key
        topic = try reader.optional("topic", .identifier)
        alert = try reader.parsed("alert") { try Label.checked($0, as: "the alert") } ?? "Open the app to continue."
        productionURL = try reader.endpoint("endpoint", default: "https://api.push.apple.com")
        sandboxURL = try reader.endpoint("sandbox_endpoint", default: "https://api.sandbox.push.apple.com")
    }
}

struct FCMSettings: Sendable {
    let account: GoogleServiceAccount
    let projectID: String
    let baseURL: String

    init(reader: SettingsReader) throws {
        let found = try reader.file("service_account") { path in
            let json = try JSON.Object(parsing: TextFile.read(path).utf8)
            let account = try GoogleServiceAccount(json, scope: "https://www.googleapis.com/auth/firebase.messaging")
            return (account: account, projectID: try json.require("project_id", .string))
        }
        guard let found else {
            throw reader.error("service_account", "is missing; it is the path of the account's JSON key file")
        }
        account = found.account
        projectID = found.projectID
        baseURL = try reader.endpoint("endpoint", default: "https://fcm.googleapis.com")
    }
}

extension SettingsReader {
    /// A vendor's base URL, which a relay or a test may stand in for.
    fileprivate func endpoint(_ name: String, default usual: String) throws -> String {
        let url = try parsed(name) { try $0.checkedSecureURL() } ?? usual
        return url.hasSuffix("/") ? String(url.dropLast()) : url
    }
}
