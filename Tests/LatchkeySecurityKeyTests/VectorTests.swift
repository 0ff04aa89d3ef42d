import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import TestSupport
import TestTraits
import Testing

@testable import LatchkeySecurityKey

@Suite(.needsVectors) struct VectorTests {
    private static let messages = ["get-info", "spec-examples", "messages"].flatMap {
        VectorEntry.all("ctap/\($0).json")
    }
    private static let prfFile = "webauthn/w3c/supplement/prf-hmac-secret.json"

    private static func body(_ entry: VectorEntry) throws -> CBOR { try CBOR(decoding: entry.bytes("cbor")) }

    private static func named(_ name: String, _ direction: String = "response") throws -> VectorEntry {
        try present(messages.first { $0.testDescription == "\(name) \(direction)" })
    }

    @Test(arguments: messages) func decodesAndEncodes(entry: VectorEntry) throws {
        let body = try Self.body(entry)
        expectEqual(body.vectorJSON, entry.json["decoded"])
        expectEqual(try body.encoded == entry.bytes("cbor"), entry.json["canonical"]?.bool)
    }

    @Test(arguments: messages.filter { $0.text("direction") != "request" }) func readsReplies(entry: VectorEntry) throws
    {
        let body = try Self.body(entry)
        switch entry.json["command"]?.integer {
        case 1:
            let credential = try SecurityKey.NewCredential(body)
            expectEqual(
                try CBOR(decoding: credential.attestationObject),
                ["fmt": body[1], "authData": body[2], "attStmt": body[3]])
            // The example of CTAP 2.0 has a public key in a form older than COSE.
            expectEqual(credential.algorithm == .es256, entry.text("name") != "make-credential-response")
        case 2:
            let assertion = try SecurityKey.Assertion(body, allowed: [])
            expectEqual(
                [assertion.credentialID, assertion.signature, assertion.user?.id],
                [body[1]?["id"]?.bytes, body[3]?.bytes, body[4]?["id"]?.bytes])
        case 4:
            let info = try SecurityKey.Info(body)
            expectEqual([info.maximumMessageSize, info.options.count], [body[5]?.quantity, body[4]?.map?.count])
            expectEqual(info.speaksCTAP21, info.versions.contains("FIDO_2_1"))
        case 6:
            guard let peer = body[1] else {
                return expectEqual(
                    try PINSecret(pinProtocol: .two, key: hash + hash).decrypt(body.field(2, \.bytes)).count, 32)
            }
            expectEqual(try PINSecret(.two, own: PrivateKey(generating: .p256), peer: peer).key.count, 64)
        default:
            guard body[3] == nil else { return expectEqual(body[3]?["id"]?.text?.bytes.sha256, body[4]?.bytes) }
            let stored = try SecurityKey.StoredCredential(body, rpID: rpID)
            expectEqual([stored.user.name, stored.publicKey?.curve?.rawValue], ["allison@example.com", "P-256"])
            expectEqual(stored.largeBlobKey, body[11]?.bytes)
        }
    }

    /// The vectors do not give their tokens, so pinUvAuthParam is left to the transcripts. `icon` left CTAP in 2.1.
    @Test(arguments: messages.filter { $0.text("direction") == "request" }) func writesRequests(entry: VectorEntry)
        async throws
    {
        let body = try Self.body(entry)
        let command = try present(CTAPCommand(rawValue: UInt8(entry.json["command"]?.integer ?? 0)))
        let info =
            try [0]
            + Self.named(command == .credentialManagementPreview ? "yubikey-5-nfc" : "yubikey-bio").bytes("cbor")
        let agreement = try [0] + Self.named("get-key-agreement").bytes("cbor")
        let scripted = ScriptedKey { $0 == [4] ? info : $0.count == 6 && $0[0] == 6 ? agreement : [0x7F] }
        let key = try await scripted.key()
        let number = command == .makeCredential ? body[9] : command == .getAssertion ? body[7] : body[3]
        key.session.withLock { session in
            session.token = number?.quantity.flatMap(PINProtocol.init).map {
                PINToken(pinProtocol: $0, bytes: hash, permissions: .init(rawValue: .max), rpID: nil)
            }
        }
        await expectFailure(.refused) { try await Self.repeatRequest(command, body, on: key) }
        let sent = try present(scripted.sent(command).last)
        switch command {
        case .makeCredential:
            expectEqual(sent.without(3, 8), body.without(3, 8))
            expectEqual(sent[3], body[3]?.without("icon"))
        case .getAssertion: expectEqual(sent.encoded, try entry.bytes("cbor"))
        case .clientPIN:
            expectEqual(sent.without(3, 4, 5, 6), body.without(3, 4, 5, 6))
            expectEqual(sent[3]?.without(-2, -3), body[3]?.without(-2, -3))
        default: expectEqual(sent.without(4), body.without(4))
        }
        // That vector names protocol 1, but has protocol 2's length of proof.
        guard entry.text("name") != "get-creds-metadata-preview" else { return }
        expectEqual(sent.map?.mapValues { $0.bytes?.count }, body.map?.mapValues { $0.bytes?.count })
    }

    private static func repeatRequest(_ command: CTAPCommand, _ body: CBOR, on key: SecurityKey) async throws {
        switch (command, command == .clientPIN ? body[2]?.integer : body[1]?.integer) {
        case (.makeCredential, _):
            var request = try SecurityKey.CredentialRequest(
                clientDataHash: body.field(1, \.bytes), rpID: body.field(2) { $0["id"]?.text },
                user: body.field(3, CreationOptions.User.init(ctap:)))
            request.rpName = try body.field(2) { $0["name"]?.text }
            request.algorithms = try body.field(4, \.array).map {
                COSEAlgorithm(rawValue: try $0.field("alg", \.integer))
            }
            (request.isDiscoverable, request.wantsHMACSecret) = (true, body[6] != nil)
            _ = try await key.makeCredential(request)
        case (.getAssertion, _):
            var request = try SecurityKey.AssertionRequest(
                clientDataHash: body.field(2, \.bytes), rpID: body.field(1, \.text))
            request.allowed = try body.field(3, \.array).map { try $0.field("id", \.bytes) }
            request.requiresVerification = true
            _ = try await key.getAssertions(request)
        case (.clientPIN, 3):
            key.session.withLock { $0.info.options["clientPin"] = false }
            try await key.setPIN(pin)
        case (.clientPIN, 5):
            key.session.withLock { $0.info.options["pinUvAuthToken"] = nil }
            try await key.verifyPIN(pin, for: .getAssertion, rpID: rpID)
        case (.clientPIN, _): try await key.verifyBuiltIn(for: .getAssertion, rpID: "localhost")
        case (_, 1): _ = try await key.credentialCounts()
        case (_, 2): _ = try await key.credentials()
        case (_, 4): _ = try await key.manage(.firstCredential, [1: body[2]?[1]])
        default:
            let parameters = try body.field(2, \.asMap)
            try await key.updateUser(
                parameters.field(3, CreationOptions.User.init(ctap:)),
                ofCredential: parameters.field(2) { $0["id"]?.bytes })
        }
    }

    @Test(arguments: VectorEntry.all("ctap/pin-protocols.json")) func pinProtocols(entry: VectorEntry) throws {
        let pinProtocol = try entry.pinProtocol("protocol")
        let iv = try [UInt8](hex: entry.text("iv"))
        let secret = PINSecret(pinProtocol: pinProtocol, key: try [UInt8](hex: entry.text("key"))) { _ in iv }
        let output =
            switch entry.text("operation") {
            case "kdf": try pinProtocol.deriveKey(from: entry.bytes("input"))
            case "encrypt": try secret.encrypt(entry.bytes("input"))
            case "decrypt": try secret.decrypt(entry.bytes("input"))
            case "authenticate": try secret.authenticate(entry.bytes("input"))
            default:
                try PINSecret(
                    pinProtocol, own: PrivateKey(curve: .p256, scalar: entry.bytes("privateKey")),
                    peer: PublicKey(curve: .p256, x: entry.bytes("peerX"), y: entry.bytes("peerY")).cose(
                        algorithm: .es256)
                ).key
            }
        expectEqual(output, try entry.bytes("output"))
        guard let pin = entry.json["pin"]?.string.map(PIN.init) else { return }
        let input = try entry.bytes("input")
        expectEqual(input.count == 16 ? pin.hash : try pin.padded(minimumLength: 4), input)
    }

    @Test(arguments: VectorEntry.all(prfFile, under: "cases")) func prfOverHMACSecret(entry: VectorEntry) throws {
        let shared = VectorEntry(json: try present(Vectors.json(Self.prfFile)["shared"]))
        let own = try PrivateKey(curve: .p256, scalar: shared.bytes("platform_key_agreement_private_key"))
        let peer = try PrivateKey(curve: .p256, scalar: shared.bytes("authenticator_key_agreement_private_key"))
        var secret = try PINSecret(entry.pinProtocol("pinUvAuthProtocol"), own: own, peer: peer.keyAgreement)
        expectEqual(secret.key, try entry.bytes("shared_secret"))
        let encrypted = try entry.bytes("salt_enc")
        secret.random = { Array(encrypted.prefix($0)) }
        let values = { (prefix: String) in
            try ["first", "second"].filter { entry.json[prefix + $0] != nil }
                .reduce(into: JSON.Object()) { $0[$1] = .string(try entry.bytes(prefix + $1).base64URL) }
        }
        let salts = try PRFInputs(JSON.Object(["eval": values("prf_eval_")]), allowed: []).salts(for: nil)
        let exchange = try HMACSecretExchange(salts: salts, secret: secret, own: own.keyAgreement, namesProtocol: true)
        expectEqual(exchange.input[2]?.bytes, encrypted)
        let secrets = try exchange.secrets(in: ["hmac-secret": .bytes(entry.bytes("output_enc"))])
        expectEqual(PRFInputs.output(secrets)["results"], try values("prf_results_").json)
    }

    @Test(arguments: VectorEntry.all("webauthn/w3c/supplement/prf-client-outputs.json", under: "cases"))
    func prfClientOutputs(entry: VectorEntry) async throws {
        let client = try SoftwareSecurityKey(pin: pin).client
        let listed = "e02eZ9lPp0UdkF4vGRO4-NxlhWBkL1FCmsmb1tTfRyE"
        let input = try present(entry.json["input"]).jsonText
        let allowed = entry.json["allowedOutputs"]?.object?.members ?? [("authenticationWithListedCredential", .null)]
        for (situation, outputs) in allowed {
            let made = try await client.createCredential(
                creationOptions(situation == "registration" ? input : #"{"prf": {}}"#), origin: origin)
            var output = made.clientExtensionResults.json
            if situation != "registration" {
                let name = situation.hasSuffix("ListedCredential") ? made.credentialID.base64URL : listed
                let options = try requestOptions(
                    input.split(separator: listed).joined(separator: name),
                    allowing: [[UInt8](base64URL: listed), made.credentialID])
                output = try await client.getAssertion(options, origin: origin).clientExtensionResults.json
            }
            if let outputs = outputs.array {
                expectEqual(outputs.contains(Self.masked(output)), true)
            } else {
                expectEqual(Self.masked(output), entry.json["exampleOutput"].map(Self.masked))
                expectEqual(output["prf"]?["results"]?["first"], output["prf"]?["results"]?["second"])
            }
        }
    }

    private static func masked(_ json: JSON) -> JSON {
        if json.string?.count == 43 { return .string("<any 32 bytes>") }
        return json.object?.members.reduce(into: JSON.Object()) { $0[$1.name] = masked($1.value) }.json ?? json
    }
}
