import LatchkeyTesting
import TestSupport
import Testing

/// A folder with all that one version stores: a server's database on each engine, its backup and settings, and the SDK's
/// state on three phones. `facts.json` holds what their user would have in hand. Every key and secret is for tests alone.
struct Fixture: Sendable {
    /// A phone with the SDK on it.
    enum Phone: String, CaseIterable {
        /// Attested, with a PIN.
        case iphone
        /// Attested, with biometrics.
        case android
        /// Not attested, with biometrics.
        case plain
    }

    /// Keeps the pushes that the server sends.
    final class PushRelay: HTTPTransport {
        let payloads = Locked<[String]>([])

        func send(_ request: HTTPRequest) throws -> HTTPResponse {
            let payload = try #require(JSON(parsing: request.body)["data"]?["payload"]?.string)
            payloads.withLock { $0.append(payload) }
            return HTTPResponse(status: 204)
        }
    }

    /// The iPhone's user, who types the right PIN unless told otherwise.
    final class Keypad: Sendable {
        static let wrongPIN = "111222"

        /// What to type first. Nil cancels.
        let script = Locked<[String?]>([])
        let attemptsShown = Locked<[Int?]>([])

        func answer(_ request: UAFPrompts.SecretRequest) -> String? {
            attemptsShown.withLock { $0.append(request.attemptsLeft) }
            return script.withLock { $0.isEmpty ? "739154" : $0.removeFirst() }
        }
    }

    private struct WillingUser: UserVerifier {
        func enrolment() -> [UInt8]? { [1] }
        func verifyUser() {}
    }

    static let signer = [UInt8](repeating: 5, count: 32)
    static let kept = Repository.root + "/Tests/Fixtures"
    /// The folder of a schema that is in no release yet. The next release's replaces it.
    static let unreleased = "unreleased"

    /// The versions whose folders are in the repository.
    static var versions: [String] {
        ((try? FileManager.default.contentsOfDirectory(atPath: kept)) ?? []).filter(isVersion).sorted()
    }

    static func isVersion(_ name: String) -> Bool { name.first?.isNumber == true || name == unreleased }

    let folder: TemporaryFolder
    let relay = PushRelay()
    let keypad = Keypad()

    func path(_ name: String) -> String { folder.path + "/" + name }

    func text(_ name: String) throws -> String { try String(contentsOfFile: path(name), encoding: .utf8).trimmed }

    func start() async throws -> TestServer {
        let members = try text("latchkey.json").dropFirst().dropLast()
        return try await TestServer(String(members), outside: relay, prepared: folder, master: text("secret"))
    }

    /// The app as it is when it has just been launched.
    func app(on phone: Phone, of server: TestServer) async throws -> (
        client: LatchkeyClient, phone: PhoneClient, key: DeviceKey
    ) {
        let (root, hardware) = (try await root(), FileStateStore(folder: path("simulator/" + phone.rawValue)))
        var options = LatchkeyClient.Options()
        (options.transport, options.clock) = (server, server.clock)
        var key = DeviceKey.biometrics(WillingUser())
        switch phone {
        case .iphone:
            options.attestation = SimulatedIPhone(
                appID: "TEAM.bank", root: root, store: hardware, clock: server.clock)
            var prompts = UAFPrompts()
            prompts.secret = { [keypad] in keypad.answer($0) }
            // Few rounds keep the test quick. The number is stored with the hash.
            var policy = SecretPolicy.pin
            policy.rounds = 1000
            key = .secret(policy, prompts)
        case .android:
            options.attestation = SimulatedAndroidPhone(
                packageName: "com.example.bank", certificateDigest: Self.signer, root: root, store: hardware,
                clock: server.clock)
        case .plain: break
        }
        let client = try LatchkeyClient(
            issuer: #require(URL(string: server.issuer)), clientID: phone == .plain ? "app" : "bank",
            store: Keychain(folder: path("sdk/" + phone.rawValue)), options: options)
        return (client, PhoneClient(client, key: key, name: phone.rawValue), key)
    }

    func root() async throws -> TestAttestationRoot {
        try await .stored(in: FileStateStore(folder: path("simulator")))
    }

    /// Leaves out locks and logs. The folders are for their owner alone, as the SDK demands and git does not record.
    static func copy(from source: String, to target: String) throws {
        let files = FileManager.default
        try files.createDirectory(
            atPath: target, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
        for name in try files.contentsOfDirectory(atPath: source) {
            let (from, to) = (source + "/" + name, target + "/" + name)
            if (try? files.contentsOfDirectory(atPath: from)) != nil {
                try copy(from: from, to: to)
            } else if ![".lock", "-wal", "-shm"].contains(where: name.hasSuffix) {
                try files.copyItem(atPath: from, toPath: to)
            }
        }
    }
}

extension TestServer {
    /// The audit records of sign-ins, which have a short form. Each is a line of what it says.
    func signInRecords() async -> [String] {
        var records: [JSON] = []
        for event in [AuditEvent.signedIn, .authorized, .grantStarted, .grantEnded] {
            records += await audit(event.rawValue)
        }
        return records.map { record in
            ["time", "event", "user_id", "client_id", "address", "details"].map { (record[$0] ?? .null).jsonText }
                .joined(separator: " ")
        }
    }
}

/// A store that outlives the app, so that an update which looked like a reinstall would sign the user out.
private struct Keychain: LastingStore {
    let items: FileStateStore
    let container: AppContainer?

    init(folder: String) {
        items = FileStateStore(folder: folder)
        container = AppContainer(bundleID: "com.example.bank", files: FileStateStore(folder: folder + "-files"))
    }

    func read(_ name: String) async throws -> [UInt8]? { try await items.read(name) }
    func write(_ name: String, _ value: [UInt8]?) async throws { try await items.write(name, value) }

    func withLock<Value: Sendable>(_ name: String, _ body: @Sendable () async throws -> Value) async throws -> Value {
        try await items.withLock(name, body)
    }
}

/// A passkey whose key can be written down.
struct KeptPasskey: PasskeyProvider {
    let key: PrivateKey
    let userID: String
    let signCount: UInt32

    private var id: [UInt8] { key.publicKey.spki.sha256 }

    func createCredential(_ options: CreationOptions, origin: String) throws -> RegistrationResponse {
        let credential = AuthenticatorData.Credential(
            aaguid: [UInt8](repeating: 0, count: 16), id: id, publicKey: key.publicKey.cose(algorithm: .es256))
        let attestation: CBOR = ["fmt": "none", "attStmt": .map([:]), "authData": .bytes(data(with: credential))]
        let clientData = ClientData(type: ClientData.createType, challenge: options.challenge, origin: origin)
        return RegistrationResponse(
            credentialID: id, clientDataJSON: clientData.encoded, attestationObject: attestation.encoded)
    }

    func getAssertion(_ options: RequestOptions, origin: String) throws -> AuthenticationResponse {
        let clientData = ClientData(type: ClientData.getType, challenge: options.challenge, origin: origin).encoded
        return AuthenticationResponse(
            credentialID: id, clientDataJSON: clientData, authenticatorData: data(with: nil),
            signature: try key.signature(of: data(with: nil) + clientData.sha256, scheme: .ecdsa(.sha256)),
            userHandle: userID.bytes)
    }

    func register(on server: TestServer, invitation: String) async throws {
        let begun = await server.call("POST", "/webauthn/register/options", bearer: invitation)
        let created = try createCredential(CreationOptions(json: begun["publicKey"] ?? .null), origin: server.issuer)
        let body = JSON.Object(["state": begun["state"], "credential": created])
        _ = try await server.call("POST", "/webauthn/register", body, bearer: invitation).string("id")
    }

    /// The reply of the browser's sign-in.
    func signIn(to server: TestServer) async throws -> HTTPResponse {
        let browser = TestBrowser(server)
        let begun = await browser.send(.post("/signin/options", json: JSON.Object()))
        let assertion = try getAssertion(RequestOptions(json: begun["publicKey"] ?? .null), origin: server.issuer)
        return await browser.send(
            .post("/signin", json: JSON.Object(["state": begun["state"], "credential": assertion])))
    }

    private func data(with credential: AuthenticatorData.Credential?) -> [UInt8] {
        AuthenticatorData(
            rpIDHash: "id.example.com".bytes.sha256, flags: [.userPresent, .userVerified], signCount: signCount,
            credential: credential
        ).encoded
    }
}
