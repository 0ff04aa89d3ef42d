import LatchkeyTesting
import Testing

@Suite(.heavy) struct TrustedLoginTests {
    let server: TestServer
    let key: PrivateKey

    init() async throws {
        key = try PrivateKey(generating: .p256)
        let keys = #""jwks": {"keys": [\#(key.publicKey.jwk.jsonText)]}"#
        server = try await TestServer(
            """
            "trusted_issuers": [
                {"issuer": "https://shop.example", "create_users": true, "vouch_for_enrolled_users": true, \(keys)}, {"issuer": "https://partner.example", "create_users": true, \(keys)},
                {"issuer": "https://bank.example", "subject_is_external_id": true, \(keys)}, {"issuer": "https://far.example", "jwks_uri": "https://far.example/keys"}]
            """)
    }

    func jwt(_ changes: [String: JSON?] = [:], signer: PrivateKey? = nil) throws -> String {
        var claims = JSON.Object([
            "iss": "https://shop.example", "sub": "42", "aud": server.issuer, "exp": server.now + 300,
            "jti": Random.token(),
        ])
        for (name, value) in changes { claims[name] = value }
        return try UnsignedJWT(.es256, header: JSON.Object(), claims: claims).signed(by: signer ?? key)
    }

    func options(_ token: String) async -> HTTPResponse {
        await server.call("POST", "/webauthn/register/options", bearer: token)
    }
    func userID(_ token: String) async -> String? { await options(token)["publicKey"]?["user"]?["id"]?.string }

    @Test func aPasswordDoesNotOpenAnAccountThatHasBeenReset() async throws {
        let partner: [String: JSON?] = ["iss": .string("https://partner.example")]
        _ = try await server.register(bearer: jwt(partner)).string("id")
        let id = try #require(await server.admin("GET", "/users")["users"]?.array?.first?["id"]?.string)
        #expect(await server.admin("POST", "/users/\(id)/reset").status == 200)
        server.clock.advance(seconds: 1)
        #expect(
            try await options(jwt(partner.merging(["iat": server.now.json]) { $1 }))["reason"]?.string == "enrolled")
        #expect(try await server.register(bearer: server.invite(id)).status == 201)
    }

    @Test(arguments: [("https://partner.example", 401), ("https://shop.example", 200)])
    func onlyASettingLetsAPasswordOpenAnAccountWhoseLastKeyWasRevoked(issuer: String, status: Int) async throws {
        let claims: [String: JSON?] = ["iss": .string(issuer)]
        let credentialID = try await server.register(bearer: jwt(claims)).string("id")
        let id = try #require(await server.admin("GET", "/users")["users"]?.array?.first?["id"]?.string)
        #expect(await server.admin("DELETE", "/users/\(id)/credentials/" + credentialID).status == 204)
        #expect(try await options(jwt(claims)).status == status)
        #expect(try await server.register(bearer: server.invite(id)).status == 201)
    }

    @Test func aJWTFromBeforeTheUserWasDisabledStaysVoid() async throws {
        _ = try await server.register(bearer: jwt()).string("id")
        let id = try #require(await server.admin("GET", "/users")["users"]?.array?.first?["id"]?.string)
        let earlier = try [jwt(["iat": server.now.json]), jwt()]
        server.clock.advance(seconds: 1)
        for isDisabled in [true, false] {
            _ = await server.admin("PATCH", "/users/" + id, JSON.Object(["disabled": isDisabled]))
        }
        for token in earlier { #expect(await options(token)["reason"]?.string == "cancelled") }
        #expect(try await options(jwt(["iat": server.now.json])).status == 200)
    }

    @Test func aJWTCreatesItsUserOnceAndFindsThemAgain() async throws {
        let token = try jwt(["preferred_username": .string("ada")])
        #expect(try await server.register(bearer: token).status == 201)
        #expect(await options(token)["reason"]?.string == "used")
        #expect(try await server.register(bearer: jwt(["preferred_username": .string("renamed")])).status == 201)
        #expect(await server.admin("GET", "/users")["users"]?.array?.map { $0["username"]?.string } == ["ada"])
    }

    @Test func aJWTEnrolsOnePhoneThroughTheSDK() async throws {
        let token = try jwt(["preferred_username": .string("ada")])
        let (phone, other) = (UAFPhone(server), UAFPhone(server))
        #expect(try await phone.client.enrol(Invitation(trustedJWT: token), using: phone.key) == "ada")
        try await phone.signIn()
        for refused in try [token, jwt(signer: PrivateKey(generating: .p256))] {
            let error = await #expect(throws: LatchkeyError.self) {
                try await other.client.enrol(Invitation(trustedJWT: refused), using: other.key)
            }
            #expect(error?.status == 401)
        }
    }

    @Test func aJWTWithoutAnIDIsSpentUnderEverySignature() async throws {
        #expect(try await server.register(bearer: jwt(["jti": nil])).status == 201)
        #expect(try await options(jwt(["jti": nil])).status == 401)
    }

    @Test func aMatchingNameOrAddressNeverAttaches() async throws {
        let ada = try await server.addUser("ada", ["email": "ada@example.com", "external_id": "42"])
        #expect(try await options(jwt(["preferred_username": .string("ADA")])).error == "username_taken")
        let shop = try jwt(["email": .string("ada@example.com")])
        let shopUser = await userID(shop)
        #expect(shopUser != nil && shopUser != ada.bytes.base64URL)
        _ = try await server.register(bearer: shop)
        let partnerUser = try await userID(
            jwt(["iss": .string("https://partner.example"), "preferred_username": .string("p42")]))
        #expect(partnerUser != nil && partnerUser != shopUser)
    }

    @Test func theOperatorsOwnLoginFindsUsersByExternalID() async throws {
        let bank: [String: JSON?] = ["iss": .string("https://bank.example")]
        #expect(try await options(jwt(bank)).error == "unknown_user")
        let ada = try await server.addUser("ada", ["external_id": "42"])
        #expect(try await userID(jwt(bank)) == ada.bytes.base64URL)
        _ = await server.admin("PATCH", "/users/" + ada, JSON.Object(["disabled": true]))
        #expect(try await options(jwt(bank)).status == 401)
    }

    static let spoiledClaims: [(String, JSON?)] = [
        ("iss", .string("https://evil.example")), ("aud", .string("https://else.example")), ("aud", nil), ("sub", nil),
        ("sub", .string("42 ")), ("exp", nil),
        ("exp", .integer(1_800_000_000)), ("exp", .integer(1_900_000_000)), ("nbf", .integer(1_800_000_100)),
    ]

    @Test(arguments: spoiledClaims)
    func aSpoiledJWTIsRefused(name: String, value: JSON?) async throws {
        #expect(try await options(jwt([name: value])).status == 401)
    }

    @Test func keysThatAreWrongOrOutOfReachLetNobodyIn() async throws {
        #expect(try await options(jwt(signer: PrivateKey(generating: .p256))).status == 401)
        #expect(try await options(jwt(["iss": .string("https://far.example")])).status == 503)
    }
}
