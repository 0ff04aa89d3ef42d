import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyStore
import LatchkeySupport

extension User {
    /// Checks each field, whoever supplied it.
    package init(
        id: String = Random.bytes(16).hex, username: String, displayName: String? = nil, email: String? = nil,
        externalID: String? = nil, origin: String, at now: Int64
    ) throws {
        let username = try Self.checkedUsername(username)
        self.init(id: id, username: username, usernameKey: UsernameKey(username), origin: origin, createdAt: now)
        self.displayName = try displayName.map { try Label.checked($0, as: "the display name") }
        self.email = try email.map(Self.checkedEmail)
        self.externalID = try externalID.map(Self.checkedExternalID)
    }

    /// Never trimmed or folded, since two IDs that differ at all are two users.
    package static func checkedExternalID(_ text: String) throws -> String {
        guard try Label.checked(text, as: "the external ID", limit: 255).isSameBytes(as: text) else {
            throw MalformedInput("the external ID must have no spaces around it")
        }
        return text
    }

    static func checkedUsername(_ text: String) throws -> String {
        let name = try Label.checked(text, as: "the username", limit: 128)
        guard UsernameKey.isStable(name), (1...UsernameKey.maximumBytes).contains(UsernameKey(name).text.utf8.count)
        else { throw MalformedInput("the username has characters that cannot be compared") }
        return name
    }

    private static func checkedEmail(_ text: String) throws -> String {
        let email = try Label.checked(text, as: "the e-mail address", limit: 254)
        guard email.split(atByte: "@").count >= 2 else {
            throw MalformedInput("the e-mail address must be like name@example.com")
        }
        return email
    }
}
