import LatchkeyCoding
import LatchkeyCore

// A Latchkey server's account routes. They need the scope `account`, and changes throw `stepUpRequired` unless the
// sign-in is recent.
extension Account {
    /// The user's ways to sign in.
    public func credentials() async throws -> [Credential] {
        try await call("GET", "credentials").read("the credentials") {
            try $0.require("credentials", .list(of: .object)).map(Credential.init)
        }
    }

    /// Changes the name that the user knows a credential by.
    public func renameCredential(id: String, to name: String) async throws {
        try await call("PATCH", "credentials/" + Self.segment(id), body: JSON.Object(["name": name])).check("renaming")
    }

    /// The user's last way in is refused, with the server error `last_credential`, unless `evenIfLast` is set.
    public func removeCredential(id: String, evenIfLast: Bool = false) async throws {
        let query = evenIfLast ? "?confirm=last" : ""
        try await call("DELETE", "credentials/" + Self.segment(id) + query).check("a credential's removal")
    }

    /// The apps in which the user is signed in.
    public func grants() async throws -> [Grant] {
        try await call("GET", "grants").read("the grants") {
            try $0.require("grants", .list(of: .object)).map(Grant.init)
        }
    }

    /// Signs the user out of one app.
    public func endGrant(id: String) async throws {
        try await call("DELETE", "grants/" + Self.segment(id)).check("a grant's end")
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
            try $0.require("codes", .list(of: .string))
        }
    }

    private func call(_ method: String, _ path: String, body: JSON.Object? = nil) async throws -> HTTPResponse {
        let url = client.provider.url("/account/api/" + path)
        var request = body.map { HTTPRequest.post(url, json: $0) } ?? HTTPRequest(url: url)
        request.method = method
        return try await sendToProvider(request)
    }

    /// An ID as one segment of a path.
    static func segment(_ id: String) throws -> String {
        guard !["", ".", ".."].contains(id) else { throw LatchkeyError(.invalidConfiguration, "that is not an ID") }
        return Form.escape(id)
    }
}
