import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// RFC 8252 8.10: keeps two providers from sharing a redirect URI, through which one could take the other's codes.
///
/// It knows only of the providers that are signed in through the same store.
struct RedirectRegistry {
    private static let version: Int64 = 1

    let store: any StateStore

    /// `sessionName` is the item that exists while the user is signed in there. `namesItself` means that the issuer
    /// sends `iss` with each callback.
    func claim(_ redirect: Redirect, for issuer: String, sessionName: String, namesItself: Bool) async throws {
        let name = "redirect." + redirect.identity.bytes.sha256.prefix(16).hex
        try await store.withLock(name) {
            var users = try await store.readVersioned(name, version: Self.version)?["users"]?.object ?? JSON.Object()
            for (session, user) in users.members {
                // Providers that both send `iss` cannot be mixed up (RFC 9700 4.4.2).
                guard let other = user["issuer"]?.string, !other.isSameBytes(as: issuer),
                    !(namesItself && user["sends_iss"]?.bool == true), try await store.read(session) != nil
                else { continue }
                throw LatchkeyError(
                    .invalidConfiguration,
                    "\(other) uses the same redirect URI; sign out there first, or give each issuer its own path")
            }
            users[sessionName] = JSON.Object(["issuer": issuer, "sends_iss": namesItself]).json
            try await store.write(name, JSON.Object(["version": Self.version, "users": users]).json.serialized)
        }
    }
}
