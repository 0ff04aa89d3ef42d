import LatchkeyCoding
import LatchkeyCore

// A Latchkey server's account routes. They need the scope `account`, and changes throw `stepUpRequired` unless the
// sign-in is recent.
extension Account {
    /// The user's ways to sign in.
    public func credentials() async throws -> [Credential] {
        try await list("credentials", Credential.init)
    }

    /// Changes the name that the user knows a credential by.
    public func renameCredential(id: String, to name: String) async throws {
        try await call("PATCH", Item.credential(id).path(), body: JSON.Object(["name": name])).check("renaming")
    }

    /// The user's last way in is refused, with the server error `last_credential`, unless `evenIfLast` is set.
    ///
    /// `revoke` does the same, and returns what that suspended.
    public func removeCredential(id: String, evenIfLast: Bool = false) async throws {
        try await revoke(.credential(id), evenIfLast: evenIfLast)
    }

    /// The apps in which the user is signed in.
    public func grants() async throws -> [Grant] {
        try await list("grants", Grant.init)
    }

    /// Signs the user out of one app.
    public func endGrant(id: String) async throws {
        try await revoke(.grant(id))
    }

    /// How many recovery codes are still unused.
    public func remainingRecoveryCodes() async throws -> Int {
        try await call("GET", "recovery-codes").read("the count of recovery codes") {
            Int(clamping: try $0.require("remaining", .integer))
        }
    }

    /// Makes new recovery codes in place of the old ones. They cannot be read again, so show them now.
    public func makeRecoveryCodes() async throws -> [String] {
        try await call("POST", "recovery-codes", body: JSON.Object()).read("the recovery codes") {
            try $0.require("codes", .strings)
        }
    }

    /// A list whose member is named as its route, without what has retired.
    func list<Record>(_ name: String, _ read: (JSON.Object) throws -> Record) async throws -> [Record] {
        try await call("GET", name).read("the " + name) { reply in
            try reply.require(name, .list(of: .object)).filter { !$0.isRetired }.map(read)
        }
    }

    func call(_ method: String, _ path: String, body: JSON.Object? = nil) async throws -> HTTPResponse {
        let url = client.provider.url("/account/api/" + path)
        var request = body.map { HTTPRequest.post(url, json: $0) } ?? HTTPRequest(url: url)
        request.method = method
        return try await sendToAccountAPI(request)
    }
}
