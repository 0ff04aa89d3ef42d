import LatchkeyCoding
import LatchkeyCore

/// What a column of a CSV file, or a member of a JSON line, can hold.
enum ImportColumn: String, CaseIterable {
    case username, email, disabled, enabled, status, synced
    case displayName = "display_name"
    case externalID = "external_id"
    case credentialID = "credential_id"
    case credentialName = "credential_name"
    case publicKey = "public_key"
    case signCount = "sign_count"
    case rpID = "rp_id"
    case userHandle = "user_handle"
    case userHandleText = "user_handle_text"
    case userHandleBase64 = "user_handle_base64"

    static let ofCredential: [Self] = [
        .credentialID, .credentialName, .publicKey, .signCount, .synced, .rpID, .userHandle, .userHandleText,
        .userHandleBase64,
    ]

    private static let aliases: [String: Self] = [
        "user": .username, "login": .username, "mail": .email, "emailaddress": .email, "name": .displayName,
        "fullname": .displayName, "locked": .disabled, "blocked": .disabled, "suspended": .disabled,
        "deleted": .disabled, "inactive": .disabled, "isdisabled": .disabled, "active": .enabled, "isactive": .enabled,
        "isenabled": .enabled, "state": .status, "credentialpublickey": .publicKey, "counter": .signCount,
        "signaturecount": .signCount, "backupeligible": .synced,
    ]
    private static let byName = allCases.reduce(into: aliases) { $0[folded($1.rawValue)] = $1 }

    /// Case, spaces and punctuation do not matter. Inside a credential, `id` and `name` are the credential's.
    init?(header: String, inCredential: Bool = false) {
        let name = Self.folded(header)
        guard let column = (inCredential ? Self.byName["credential" + name] : nil) ?? Self.byName[name],
            !inCredential || Self.ofCredential.contains(column)
        else { return nil }
        self = column
    }

    /// Cut to more than any known name has, since dropping punctuation can join combining marks into one long run.
    static func folded(_ header: String) -> String {
        let letters = header.asciiLowercased.unicodeScalars.filter {
            $0.properties.isAlphabetic || $0.properties.numericType != nil
        }
        return String(String.UnicodeScalarView(letters.prefix(40)))
    }
}
