import LatchkeyCoding
import LatchkeyCore

extension Account {
    /// A Latchkey server makes passkeys for the user's ID.
    var userHandle: [UInt8]? { subject?.bytes }

    /// Tells the device's password managers which of this user's passkeys have been removed, and what the user is called.
    ///
    /// Call it after a sign-in, to catch up with changes that were made elsewhere. It needs the scope `account`. Before
    /// iOS 26.2 and macOS 26.2, and on other systems, it does nothing.
    /// - Parameter name: What to list the passkeys under. By default it is `username`.
    public func updateSystemPasskeys(name: String? = nil) async throws {
        guard client.provider.passkeyReporter != nil else { return }
        let removed = try await call("GET", "credentials").read("the credentials") {
            try $0.optional("removed", .strings) ?? []
        }
        var news = removed.compactMap(PasskeyNews.removal)
        if let userHandle, let name = name ?? username { news.append(.renamed(userHandle: userHandle, name: name)) }
        try await client.provider.report(news)
    }
}
