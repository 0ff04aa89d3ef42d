import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit
import LatchkeyTesting
import LatchkeyUAF
import TestSupport
import Testing

/// An app with both an app PIN and an app password, whose user follows a script.
private final class TwoSecretsApp: Sendable {
    struct User {
        /// The place in the list that they pick. Nil cancels.
        var choice: Int?
        var cancelsSecret = false
        var seen: [String] = []
    }

    let handset: Handset
    let user = Locked(User())
    private let policies: [SecretPolicy]

    init(_ server: TestServer, offering policies: [SecretPolicy] = [.pin, .password]) {
        handset = Handset(server)
        self.policies = policies
    }

    var key: DeviceKey {
        var prompts = UAFPrompts()
        prompts.chooseAuthenticator = { [user] offered in
            user.withLock {
                $0.seen.append(offered.map(\.label.title).joined(separator: " or "))
                return $0.choice.map { offered[$0].traits.aaid }
            }
        }
        prompts.secret = { [user] request in
            user.withLock {
                $0.seen.append((request.isNew ? "new " : "") + (request.isPIN ? "PIN" : "password"))
                return $0.cancelsSecret ? nil : request.isPIN ? "739154" : "plum tree on a hill"
            }
        }
        return DeviceKey(prompts: prompts) { [policies] storage in policies.map { storage.authenticator($0) } }
    }

    /// What the user is asked when they enrol with the token, or sign in without one, and the error that ends it.
    func run(_ script: User, enrollingWith token: String? = nil) async throws -> [String] {
        user.withLock { $0 = script }
        do {
            if let token {
                try await handset.client.enrol(Invitation(token: token), using: key)
            } else {
                _ = try await handset.client.signIn(using: .deviceKey(key))
            }
        } catch let error as UAFError {
            let names: [UAFError.Code: String] = [.userCancelled: "cancelled", .noSuitableAuthenticator: "none fits"]
            user.withLock { $0.seen.append(names[error.code] ?? error.description) }
        }
        return user.withLock { $0.seen }
    }
}

extension DeviceKey.Storage {
    fileprivate func authenticator(_ policy: SecretPolicy, aaid: AAID? = nil) -> any UAFAuthenticator {
        var policy = policy
        policy.rounds = 1
        return AppSecretAuthenticator(policy, keys: keys, store: store, aaid: aaid, clock: clock)
    }
}

@Suite(.heavy) struct AuthenticatorChoiceTests {
    private static let question = "App PIN or App password"

    @Test func theChosenAuthenticatorRegistersAndSignsIn() async throws {
        let server = try await TestServer(clients: Handset.clients)
        let (app, ada) = (TwoSecretsApp(server), try await server.addUser())
        let asked = try await [
            app.run(.init(choice: 1), enrollingWith: server.invite(ada)), app.run(.init()),
            app.run(.init(choice: 0), enrollingWith: server.invite(server.addUser("bob"))),
        ]
        #expect(asked == [[Self.question, "new password"], ["password"], [Self.question, "new PIN"]])
        let credentials = await server.admin("GET", "/users/\(ada)/credentials").text
        #expect(credentials.contains("4C4B#0002") && !credentials.contains("4C4B#0001"), "\(credentials)")
    }

    @Test func aCancelledEnrolmentLeavesNoKeyAndKeepsTheInvitation() async throws {
        let server = try await TestServer(clients: Handset.clients)
        let (app, ada) = (TwoSecretsApp(server), try await server.addUser())
        let token = try await server.invite(ada)
        let asked = try await [
            app.run(.init(choice: nil), enrollingWith: token),
            app.run(.init(choice: 0, cancelsSecret: true), enrollingWith: token),
        ]
        #expect(asked == [[Self.question, "cancelled"], [Self.question, "new PIN", "cancelled"]])
        let onPhone = try await app.handset.client.accounts(using: app.key)
        let onServer = await server.admin("GET", "/users/\(ada)/credentials")["credentials"]?.array
        #expect(onPhone.isEmpty && onServer?.isEmpty == true)
        let again = try await app.run(.init(choice: 0), enrollingWith: token)
        #expect(again == [Self.question, "new PIN"])
    }

    @Test(arguments: [
        ("{}", "App password or App PIN"),
        (#"{"policy": {"accepted": [[{"aaid": ["4C4B#0001"]}], [{"aaid": ["4C4B#0002"]}]]}}"#, question),
        (#"{"policy": {"accepted": [[{"aaid": ["4C4B#0001"]}]]}}"#, "new PIN"),
    ])
    func theAppsOrderHoldsUnlessThePolicyHasOne(uaf: String, first: String) async throws {
        let server = try await TestServer(clients: #"{"client_id": "bank", "first_party": true, "uaf": \#(uaf)}"#)
        let app = TwoSecretsApp(server, offering: [.password, .pin])
        let asked = try await app.run(.init(cancelsSecret: true), enrollingWith: server.invite(server.addUser()))
        #expect(asked == [first, "cancelled"])
    }

    @Test func theManualsStatementAdmitsAnOperatorsOwnAAIDAlone() async throws {
        let folder = try TemporaryFolder()
        let statement = try #require(
            Repository.text("docs/reference/uaf.md").components(separatedBy: "```").first { $0.hasPrefix("json\n") })
        try SystemFile.createIfMissing(folder.path + "/models.json", contents: String(statement.dropFirst(5)).bytes)
        let server = try await TestServer(
            #""metadata": ["models.json"], "uaf": {"built_in_authenticators": false}"#, clients: Handset.clients,
            prepared: folder)
        let ada = try await server.addUser()
        let token = try await server.invite(ada)
        let app = TwoSecretsApp(server)
        let builtIn = try await app.run(.init(choice: 0), enrollingWith: token)
        #expect(builtIn == ["none fits"])

        let own = DeviceKey(prompts: app.key.prompts) { [$0.authenticator(.pin, aaid: AAID("ABCD#0001"))] }
        try await app.handset.client.enrol(Invitation(token: token), using: own)
        let account = try await app.handset.client.signIn(using: .deviceKey(own))
        let credentials = await server.admin("GET", "/users/\(ada)/credentials").text
        #expect(account.subject == ada && credentials.contains("ABCD#0001"), "\(credentials)")
    }
}
