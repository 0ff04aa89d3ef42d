import Testing

@testable import LatchkeyServer

/// A seal outlives an upgrade, and nodes of two versions open each other's. These are the members of version 1.0.0.
struct SealedMemberTests {
    private static let request = """
        {"client_id": "app", "redirect_uri": "com.example.app:/done", "state": "xyz", "nonce": "n",
         "code_challenge": "c", "dpop_jkt": "key", "instance": "instance", "prompt": ["none", "login", "consent",
         "select_account"], "max_age": 300, "acr": ["phr"], "login_hint": "Ada", "ui_locales": "de", "sub": "user",
         "scope": "openid account", "resource": ["https://api.example.com"]}
        """
    private static let challenge = UAFChallenge.authentication().serialized.base64URL

    private func expectRoundTrip<Value: Sealable>(_: Value.Type, _ text: String) throws {
        let sealed = try JSON.Object(parsing: text.utf8)
        #expect(try Value(json: sealed).json.object == sealed, "\(Value.purpose)")
    }

    @Test func eachSealKeepsEveryMember() throws {
        try expectRoundTrip(PushedRequest.self, Self.request)
        try expectRoundTrip(
            PendingAuthorization.self, #"{"request": \#(Self.request), "started": 1, "session": "s", "pushed": "p"}"#)
        try expectRoundTrip(PasskeyChallenge.self, #"{"challenge": "AQ", "sub": "user", "hint": "ada"}"#)
        for method in ["webauthn", "uaf"] {
            try expectRoundTrip(
                ChallengeSession.self, #"{"request": \#(Self.request), "method": "\#(method)", "state": {"a": "b"}}"#)
        }
        try expectRoundTrip(
            AuthorizationCode.self,
            """
            {"client_id": "app", "redirect_uri": "com.example.app:/done", "nonce": "n", "code_challenge": "c",
             "dpop_jkt": "key", "instance": "instance", "session": "s", "scope": "openid", "resource": ["https://a"],
             "signin": {"sub": "user", "credential": "c", "amr": ["pop"], "acr": "phr", "time": 1, "device": "d"}}
            """)
        try expectRoundTrip(
            UAFTicket.self,
            """
            {"challenge": "\(Self.challenge)", "client_id": "app", "jkt": "key", "instance": "instance",
             "authority": "signin user", "nonce": "n", "code": \(Self.request), "post": true, "sub": "user",
             "hint": "digest", "scope": "openid"}
            """)
        try expectRoundTrip(
            PhoneTicket.self, #"{"challenge": "\#(Self.challenge)", "subject": "s", "sub": "user", "holder": "h"}"#)
    }
}
