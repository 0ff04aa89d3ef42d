// How the admin API shows and records things.

extension AuditEvent {
    static let roleGranted = Self("user.admin_granted")
    static let roleRemoved = Self("user.admin_removed")
    static let userExported = Self("user.exported")
    static let usersImported = Self("user.imported")
}

extension User {
    var summary: JSON.Object {
        JSON.Object([
            "id": id, "username": username, "display_name": displayName, "email": email, "external_id": externalID,
            "origin": origin, "disabled": isDisabled, "admin": isAdmin, "created_at": createdAt,
        ])
    }
}

extension Credential {
    var adminSummary: JSON.Object { summary.merging(JSON.Object(["sign_count": signCount, "details": details])) }
}

extension QRCode {
    /// Each row as digits, 1 for dark, without the margin.
    var rows: [String] { (0..<size).map { y in String((0..<size).map { isDark($0, y) ? "1" : "0" }) } }
}
