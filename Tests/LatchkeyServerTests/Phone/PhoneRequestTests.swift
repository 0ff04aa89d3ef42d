import Testing

@testable import LatchkeyServer

@Suite(.heavy) struct PhoneRequestTests {
    @Test(arguments: [
        ("nothing", "200"), ("typ", "invalid_request"), ("jwk", "invalid_request"), ("aud", "invalid_request"),
        ("jti", "invalid_request"), ("nonce", "use_nonce"), ("old nonce", "use_nonce"), ("key", "unknown_device"),
        ("third party", "unauthorized_client"), ("other app", "device_revoked"), ("no such app", "invalid_client"),
    ])
    func aSpoiltRequestChangesNothing(spoilt: String, verdict: String) async throws {
        let server = try await TestServer.forPhones()
        let phone = try await server.phone(of: server.addUser())
        let stranger = try PrivateKey(generating: .p256)
        let signer = ["key", "jwk"].contains(spoilt) ? stranger : phone.key
        let header = JSON.Object([
            "typ": spoilt == "typ" ? "dpop+jwt" : "phone-request+jwt",
            "jwk": (spoilt == "key" ? stranger : phone.key).publicKey.jwk,
        ])
        let nonce = try await server.get("/phone").string("nonce")
        let claims = JSON.Object([
            "aud": server.issuer + (spoilt == "aud" ? "/phone/pending" : "/phone/device"),
            "jti": spoilt == "jti" ? "1" : Random.token(), "nonce": spoilt == "nonce" ? nonce + "A" : nonce,
            "client_id": ["third party": "other", "other app": "second", "no such app": "x"][spoilt] ?? "app",
            "name": "Changed",
        ])
        if spoilt == "old nonce" { server.clock.advance(seconds: 360) }
        let body = try UnsignedJWT(.es256, header: header, claims: claims).signed(by: signer)
        let reply = await server.send(
            HTTPRequest(
                method: "POST", url: "/phone/device", headers: ["Content-Type": "application/jwt"],
                body: Data(body.utf8)))
        #expect(reply.verdict == verdict)
        #expect(try await phone.call(.device).string("name") == (spoilt == "nothing" ? "Changed" : "Pixel"))
    }

    @Test func aRequestIsAcceptedOnceForAsLongAsItsNonceLasts() async throws {
        let server = try await TestServer.forPhones()
        let request = try await server.phone(of: server.addUser()).request(.pending)
        #expect(try await race { await server.send(request).verdict }.count { $0 == "200" } == 1)
        server.clock.advance(seconds: 350)
        try await server.server.maintainOnce()
        #expect(await server.send(request).verdict == "replayed")
    }

    @Test func aChangedIdentifierIsOnlyALabel() async throws {
        let server = try await TestServer.forPhones()
        let ada = try await server.addUser()
        let (phone, twin) = try await (server.phone(of: ada), server.phone(of: ada))
        let before = try await phone.deviceID
        let record = try await phone.call(.device, ["reported_id": "second"])
        #expect(try [record.string("device_id"), record.string("reported_id")] == [before, "second"])
        #expect(try await twin.deviceID != before)
        #expect(try await phone.call(.device, ["name": "a\u{202E}b"]).verdict == "invalid_request")
    }

    @Test(arguments: [
        (" https://go.example.com/go#a-b_c\n", "https://go.example.com/go#a-b_c"),
        ("HTTPS://Go.Example.com:443/go/com.example.app#s.a\n  b", "https://go.example.com/go/com.example.app#s.ab"),
        ("http://go.example.com/go#a", nil), ("https://go.example.com@evil.example/go#a", nil),
        ("https://go.example.com/go", nil), ("https://go.example.com/other#a", nil), ("WIFI:S:x;;", nil),
        ("https://go.example.com/go/%3F#a", "https://go.example.com/go/%3F#a"),
    ])
    func aLinkIsReadHoweverItArrived(text: String, tidied: String?) {
        #expect((try? PhoneLink(parsing: text))?.text == tidied)
    }
}
