import LatchkeyCoding
import LatchkeyCore
import LatchkeySupport

/// The server that takes the installation's mail, and whom that mail is from.
struct MailSettings: Sendable {
    private static let passwordVariable = "LATCHKEY_MAIL_PASSWORD"

    let server: MailServer
    let sender: MailAddress
    /// Nil leaves it to the brand.
    let senderName: String?
    /// For a user who has no attribute `locale`.
    let language: Language

    /// Nil when no mail is to be sent.
    init?(reader: SettingsReader, site: Site, languages: Languages) throws {
        let endpoint = try reader.parsed("url", Self.endpoint)
        let from = try reader.parsed("from", Self.sender)
        let account = try Self.account(reader: reader)
        language =
            try reader.choice("language", of: languages.all.keys.sorted()).flatMap { languages.all[$0] } ?? .english
        guard let endpoint else {
            guard from == nil, account == nil else { throw reader.error("url", "is missing; add it") }
            return nil
        }
        guard let from else { throw reader.error("from", "is missing; add the address that mail comes from") }
        server = MailServer(
            host: endpoint.host, port: endpoint.port, security: endpoint.security, account: account,
            ownName: site.relyingPartyID)
        sender = from.address
        senderName = from.name
    }

    private static func endpoint(_ text: String) throws -> (host: String, port: UInt16, security: MailServer.Security) {
        guard !text.contains("@") else {
            throw MalformedInput("it must hold no username or password; set mail.username and mail.password_file")
        }
        let uri = try URI(text.trimmed)
        let scheme = uri.scheme.asciiLowercased
        guard ["smtp", "smtps"].contains(scheme), let host = uri.host, !host.isEmpty, ["", "/"].contains(uri.path),
            uri.query == nil, uri.fragment == nil
        else { throw MalformedInput("it must be like smtp://mail.example.com:587 or smtps://mail.example.com") }
        guard scheme == "smtp" else { return (host, uri.port ?? 465, .implicitTLS) }
        guard uri.port != 465 else { throw MalformedInput("port 465 speaks TLS from the start; write smtps://") }
        return (host, uri.port ?? 25, uri.isLoopback ? .loopback : .startTLS)
    }

    /// An address, or a name and then an address in angle brackets.
    private static func sender(_ text: String) throws -> (name: String?, address: MailAddress) {
        let sender = try mailbox(text)
        // Otherwise every mail would need SMTPUTF8, at each server on its way.
        guard sender.address.text.isASCII else {
            throw MalformedInput("the address must be ASCII; write an international domain as xn--...")
        }
        return sender
    }

    private static func mailbox(_ text: String) throws -> (name: String?, address: MailAddress) {
        let parts = text.trimmed.split(atByte: "<", keepingEmpty: true)
        guard parts.count == 2, parts[1].hasSuffix(">") else { return (nil, try MailAddress(text.trimmed)) }
        let name = parts[0].replacing("\"", with: "").trimmed
        return try (name.isEmpty ? nil : Label.checked(name, as: "the name"), MailAddress(String(parts[1].dropLast())))
    }

    private static func account(reader: SettingsReader) throws -> (username: String, password: String)? {
        let username = try reader.parsed("username") { try Label.checked($0, as: "the username") }
        let inFile = try reader.file("password_file") { try TextFile.read($0).trimmed }
        switch (username, reader.variable(for: "password") ?? inFile) {
        case (nil, nil):
            return nil
        case (let username?, let password?) where !password.isEmpty:
            return (username, password)
        case (nil, _):
            throw reader.error("username", "is missing, though a password is given; add it")
        default:
            throw reader.error("password_file", "or else \(passwordVariable) must give the password of the username")
        }
    }
}

extension Settings {
    package var mailServer: MailServer? { mail?.server }
}
