import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyUAF
import LatchkeyVerify
import TestSupport
import Testing

/// A device with a UAF client, its user, and a relying party to talk to.
final class Phone: Sendable {
    /// What the user will answer, and has been asked.
    struct User {
        /// Once these are used up, the user gives the right PIN.
        var secrets: [String?] = []
        var agrees = true
        var account: String?
        var requests: [UAFPrompts.SecretRequest] = []
        var shown: [String] = []
    }

    static let pin = "739154"
    static let appID = "https://id.example.com/uaf/facets"
    static let facet = UAFFacet.iOS(bundleID: "com.example.bank")
    static let caller = UAFCaller(facet)
    static let party = UAFRelyingParty(
        appID: appID, facets: [facet, UAFFacet("https://www.example.com"), .android(certificateSHA256: [1, 2].sha256)])

    let storage = FlakyStore()
    let keyStorage = FlakyStore()
    let clock = TestClock()
    let user = Locked(User())
    let transport = FakeTransport { _ in .json(Phone.party.trustedFacetList) }

    /// Made anew at each use, as after a restart of the app.
    var pin: AppSecretAuthenticator { authenticator(.pin) }
    var client: UAFClient { client([pin]) }

    var prompts: UAFPrompts {
        var prompts = UAFPrompts()
        prompts.secret = { [user] request in
            user.withLock {
                $0.requests.append(request)
                return $0.secrets.isEmpty ? Self.pin : $0.secrets.removeFirst()
            }
        }
        prompts.confirmTransaction = { [user] text in
            user.withLock {
                $0.shown.append(text)
                return $0.agrees
            }
        }
        prompts.chooseAccount = { [user] _ in user.withLock { $0.account } }
        return prompts
    }

    func authenticator(_ policy: SecretPolicy) -> AppSecretAuthenticator {
        var policy = policy
        policy.rounds = 1
        return AppSecretAuthenticator(
            policy, keys: SoftwareKeyStore(store: keyStorage), store: storage, clock: clock)
    }

    func client(_ authenticators: [any UAFAuthenticator]) -> UAFClient {
        UAFClient(
            authenticators: authenticators, store: storage, transport: transport, prompts: prompts, clock: clock)
    }

    func willType(_ secrets: String?...) { user.withLock { $0.secrets = secrets } }

    static func registration(_ username: String = "ada", challenge: UAFChallenge = .registration()) throws -> UAFMessage
    {
        try UAFMessage(party.registrationRequest(challenge, username: username, existingKeys: [], serverData: "sealed"))
    }

    static func authentication(_ challenge: UAFChallenge = .authentication(), keys: [UAFKey]? = nil) throws
        -> UAFMessage
    {
        try UAFMessage(party.authenticationRequest(challenge, keys: keys, serverData: "sealed"))
    }

    @discardableResult
    func enrol(_ username: String = "ada", with other: UAFClient? = nil, verdict: UAFStatus? = .ok) async throws
        -> UAFKey
    {
        let (client, challenge) = (other ?? client, UAFChallenge.registration())
        let response = try await client.processUAFOperation(
            Self.registration(username, challenge: challenge), from: Self.caller)
        if let verdict { try await client.notifyUAFResult(verdict, for: response) }
        return try Self.party.verifyRegistration(
            UAFResponse(parsing: response.uafProtocolMessage), for: challenge, owner: username, knownKeys: [])[0].key
    }

    @discardableResult
    func signIn(
        _ keys: UAFKey..., challenge: UAFChallenge = .authentication(), with other: UAFClient? = nil,
        account: String? = nil
    ) async throws -> UAFKey {
        let response = try await (other ?? client).processUAFOperation(
            Self.authentication(challenge), from: Self.caller, account: account)
        return try Self.party.verifyAuthentication(
            UAFResponse(parsing: response.uafProtocolMessage), for: challenge, keys: keys, owner: nil)[0].key
    }

    func keys() async throws -> [UAFRegistration] { try await pin.registrations(appID: Self.appID) }
}

/// The code with which a client's operation ends.
func outcome<Value>(_ body: () async throws -> Value) async -> UAFError.Code? {
    do {
        _ = try await body()
        return .noError
    } catch {
        return (error as? UAFError)?.code
    }
}

func object(_ text: String) throws -> JSON.Object { try JSON.Object(parsing: text.utf8) }
