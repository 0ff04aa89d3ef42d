import LatchkeyTesting
import Testing

@testable import LatchkeyServer

@Suite(.heavy) struct StrangersBytesTests {
    private func register(on server: TestServer, change: (inout AuthenticatorData.Credential) -> Void) async throws
        -> HTTPResponse
    {
        let token = try await server.invite(server.addUser(Random.bytes(8).hex))
        var body = try await server.registration(SoftwarePasskey(), bearer: token)
        let original = try RegistrationResponse(json: body["credential"] ?? .null)
        var data = try AuthenticatorData(decoding: CBOR(decoding: original.attestationObject)["authData"]?.bytes ?? [])
        var credential = try #require(data.credential)
        change(&credential)
        data.credential = credential
        let object: CBOR = ["fmt": "none", "attStmt": .map([:]), "authData": .bytes(data.encoded)]
        body["credential"] =
            RegistrationResponse(
                credentialID: credential.id, clientDataJSON: original.clientDataJSON, attestationObject: object.encoded
            ).json
        return await server.call("POST", "/webauthn/register", body, bearer: token)
    }

    @Test func paddingInAKeyIsNotStored() async throws {
        let server = try await TestServer()
        var plain: [UInt8] = []
        let reply = try await register(on: server) { credential in
            plain = credential.publicKey.encoded
            var map = credential.publicKey.map ?? [:]
            map[99] = .bytes([UInt8](repeating: 1, count: 20_000))
            credential.publicKey = .map(map)
        }
        let id = try reply.string("id")
        #expect(try await server.database.read { try $0.credential(id: id) }?.publicKey == plain)
    }

    @Test func aDecoyIsAsTakenAsARealCredential() async throws {
        let server = try await TestServer(#""webauthn": {"list_credentials_for_hint": true}"#)
        _ = try await server.enrol("ada")
        var replies = Set<String>()
        for name in ["ada", "nobody", "no one else"] {
            let begun = await server.post(
                "/authorize-challenge", TestServer.request.with(["method": "webauthn", "login_hint": name]))
            let id = try #require(RequestOptions(json: begun["webauthn_options"] ?? .null).allowCredentials.first).id
            let reply = try await register(on: server) { $0.id = id }
            #expect(reply.status == 409)
            replies.insert(reply.text)
        }
        #expect(replies.count == 1)
    }

    @Test(arguments: ["\u{E0041}", "😀"])
    func aRefusedRedirectLeavesAShortRecord(character: String) async throws {
        let server = try await TestServer()
        _ = await server.post(
            "/par", TestServer.request.with(["redirect_uri": String(repeating: character, count: 600)]))
        let sent = await server.audit("authorization.redirect_refused").first?["details"]?["sent"]?.string
        #expect(sent?.utf8.count == 303)
    }
}
