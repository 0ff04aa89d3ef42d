import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit
import LatchkeyTesting
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

struct RefreshTests {
    /// A store whose writes can be made to fail.
    final class FailingStore: StateStore {
        let isFull = Locked(false)
        private let store = MemoryStateStore()

        func read(_ name: String) -> [UInt8]? { store.read(name) }

        func write(_ name: String, _ value: [UInt8]?) throws {
            if isFull.withLock({ $0 }) { throw MalformedInput("the disk is full") }
            store.write(name, value)
        }

        func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws
            -> Result
        {
            try await store.withLock(name, body)
        }
    }

    let fake: FakeProvider
    let store = FailingStore()
    let account: Account

    /// Starts with a sign-in whose access token has expired.
    init() async throws {
        fake = try FakeProvider()
        account = try await fake.signIn(store: store)
        fake.clock.advance(seconds: 300)
    }

    private var presented: [String] { fake.requests("/token").compactMap { $0.form["refresh_token"] } }

    @Test func concurrentCallersAndClientsShareOneRefresh() async throws {
        let folder = try TemporaryFolder()
        _ = try await fake.signIn(store: FileStateStore(folder: folder.path))
        fake.clock.advance(seconds: 300)
        try await withThrowingTaskGroup(of: String?.self) { group in
            for client in try (0..<3).map({ _ in try fake.client(store: FileStateStore(folder: folder.path)) }) {
                for _ in 0..<10 { group.addTask { try await client.currentAccount()?.accessToken().value } }
            }
            for try await token in group { #expect(token == "access-3") }
        }
        #expect(presented == ["refresh-2"])
        withExtendedLifetime(folder) {}
    }

    @Test(arguments: [
        nil, HTTPResponse(status: 400), .error("temporarily_unavailable"), .error("invalid_grant", status: 502),
    ])
    func aLostOrFailedReplyLeavesTheUserSignedIn(reply: HTTPResponse?) async throws {
        fake.script("/token", reply)
        #expect(await failure { try await account.accessToken() } != nil)
        #expect(try await account.accessToken().value == "access-3")
        #expect(presented == ["refresh-1", "refresh-1"])
    }

    @Test func aCancelledCallerDoesNotLoseTheReply() async throws {
        let (arrived, released) = (Gate(), Gate())
        fake.tampering.reply = { _, response in
            arrived.open()
            await released.wait()
            try Task.checkCancellation()
            return response
        }
        let caller = Task { try await account.accessToken() }
        await arrived.wait()
        caller.cancel()
        #expect(await failure { try await caller.value } == "CancellationError")
        released.open()
        #expect(try await fake.client(store: store).currentAccount()?.accessToken().value == "access-2")
        #expect(presented == ["refresh-1"])
    }

    @Test func nothingIsReturnedUnsavedAndAFailedSaveLosesNothing() async throws {
        store.isFull.withLock { $0 = true }
        for _ in 0..<2 { #expect(await failure { try await account.accessToken() } == "MalformedInput") }
        store.isFull.withLock { $0 = false }
        #expect(try await account.accessToken().value == "access-4")
        #expect(presented == ["refresh-1", "refresh-2", "refresh-3"])
    }

    @Test func theSuccessorIsSavedEvenIfTheKeysCannotBeFetched() async throws {
        fake.script("/keys", nil)
        for expected in ["timed_out", nil] {
            #expect(await failure { try await fake.client(store: store).currentAccount()?.accessToken() } == expected)
        }
        #expect(presented == ["refresh-1", "refresh-2"])
    }

    @Test func aProviderThatDoesNotRotateKeepsItsToken() async throws {
        fake.tampering.tokenReply = try object(#"{"refresh_token":null,"id_token":null}"#)
        _ = try await account.accessToken(replacing: account.accessToken())
        #expect(presented == ["refresh-1", "refresh-1"])
    }

    @Test func invalidGrantSignsOut() async throws {
        fake.script("/token", .error("invalid_grant"))
        #expect(await failure { try await account.accessToken() } == "signed_out")
        #expect(try await fake.client(store: store).currentAccount() == nil)
    }

    @Test func aRefreshForAnotherUserIsRefused() async throws {
        fake.state.withLock { $0.subject = "eve" }
        #expect(await failure { try await account.accessToken() } == "different_user")
    }

    @Test func anAccountNeverActsForTheNextUser() async throws {
        fake.state.withLock { $0.subject = "bob" }
        let next = try await fake.signIn(store: store)
        #expect(await failure { try await account.send(fake.orders) } == "signed_out")
        #expect(try await account.signOut() == false)
        #expect(try await next.accessToken().value == "access-2")
        #expect(fake.requests("/revoke").first?.form["token"] == "refresh-1")
    }

    @Test func signingOutRevokesAndForgets() async throws {
        #expect(try await account.signOut())
        #expect(fake.requests("/revoke").map { $0.form["token"] } == ["refresh-1", "access-1"])
        #expect(await failure { try await account.accessToken() } == "signed_out")
        let logout = HTTPRequest.get(try await account.logoutURL(returningTo: URL(string: "com.example.app:/bye")))
        #expect(logout.form.fields.map(\.name) == ["id_token_hint", "client_id", "post_logout_redirect_uri"])
    }

    @Test func signingOutOfflineForgetsAndSaysSo() async throws {
        fake.script("/revoke", nil)
        #expect(await failure { try await account.signOut() } == "not_revoked")
        #expect(try await fake.client(store: store).currentAccount() == nil)
    }
}
