import Testing

@testable import LatchkeyServer
@testable import LatchkeyStore
@testable import LatchkeySupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The clock stands still and no poll follows the first, so only a notice can end these waits. The time limit includes
/// the wait for a turn among the heavy tests, which is long under a sanitizer.
@Suite(.heavy, .timeLimit(.minutes(30))) struct WakingTests {
    private static let isOnPostgres = ProcessInfo.processInfo.environment["LATCHKEY_TEST_POSTGRES"] != nil

    /// What a waiter at `node` is woken with. It has found no news when `change` begins.
    private func news<Key: ProgressKey, Value: Sendable>(
        at node: TestServer, of key: Key, read: @escaping Watch<Key, Value>.Reading,
        isNews: @escaping @Sendable (Value?) -> Bool, after change: () async throws -> Void
    ) async throws -> Value? {
        let polled = AsyncStream.makeStream(of: Void.self)
        let ended = AsyncStream.makeStream(of: Void.self)
        defer { ended.continuation.finish() }
        let sleep: Watch<Key, Value>.Sleep = { _ in
            polled.continuation.finish()
            for await _ in ended.stream {}
        }
        let watch = Watch<Key, Value>(database: node.database, clock: node.clock, sleep: sleep, read: read)
        let waiter = Task { try await watch.value(of: key, within: 20, isNews: isNews) }
        for await _ in polled.stream {}
        try await change()
        return try await waiter.value
    }

    private func state(at node: TestServer, of id: String, after change: () async throws -> Void) async throws
        -> PendingOperation.State?
    {
        try await news(
            at: node, of: id, read: { try $1.progress(ofOperations: $0) }, isNews: { $0?.state != .waiting },
            after: change
        )?.state
    }

    private func waitUntil(_ listener: TestServer, hears sender: TestServer) async throws {
        let tag = Random.token().progressTag
        let isHeard = Locked(false)
        listener.database.commitListeners.add { notice in
            if notice == .progressElsewhere(tag) { isHeard.withLock { $0 = true } }
        }
        while !isHeard.withLock({ $0 }) {
            try await sender.database.write { $0.notify(.progress(tag)) }
            try await Task.sleep(for: .milliseconds(20))
        }
    }

    @Test func anAnswerOrAWithdrawalWakesWhoeverWaitsForIt() async throws {
        let server = try await TestServer.forPhones()
        let phone = try await server.phone(of: server.addUser())
        let (first, second) = try await (server.approval(), server.approval())
        let answered = try await state(at: server, of: first) { _ = try await phone.approve(["id": first]) }
        let withdrawn = try await state(at: server, of: second) {
            try await server.database.write { try $0.withdrawOperation(id: second, as: .cancelled, at: server.now) }
        }
        #expect(answered == .approved && withdrawn == .cancelled)
    }

    @Test func eachStepOfAnInvitationWakesItsPage() async throws {
        let server = try await TestServer.forPhones()
        let phone = try TestPhone(server)
        let token = try await server.invite(server.addUser())
        let read: Watch<[UInt8], InvitationProgress>.Reading = { try $1.progress(ofInvitations: $0) }
        let opened = try await news(
            at: server, of: token.bytes.sha256, read: read, isNews: { $0?.isOpened == true },
            after: { _ = try await phone.call(.open, ["token": token]) })
        let used = try await news(
            at: server, of: token.bytes.sha256, read: read, isNews: { $0?.isUsed == true },
            after: { _ = try await phone.enrol(["token": token]) })
        #expect(opened?.isUsed == false && used?.isUsed == true)
    }

    @Test func neitherASignInNorAPollForTokensMakesANotice() async throws {
        let server = try await TestServer.forPhones()
        _ = try await server.phone(of: server.addUser())
        let (bob, id) = try await (server.enrol("bob"), server.approval())
        let tags = Locked<[ProgressTag]>([])
        server.database.commitListeners.add { notice in
            if case .progress(let tag) = notice { tags.withLock { $0.append(tag) } }
        }
        let poll: Form = ["grant_type": "urn:openid:params:grant-type:ciba", "auth_req_id": id]
        #expect(try await server.signIn(bob).status == 200)
        #expect(await server.backEnd("/token", poll).error == "authorization_pending")
        #expect(tags.withLock { $0 }.isEmpty)
    }

    @Test(.enabled(if: isOnPostgres, "run it through Scripts/postgres.sh"))
    func anAnswerWakesAnotherNode() async throws {
        let server = try await TestServer.forPhones()
        // A node with fewer does not listen.
        let other = try await TestServer(sharing: server, connections: 4)
        let phone = try await server.phone(of: server.addUser())
        let relays = [server, other].map { node in Task { await node.database.relayNotices() } }
        defer { for relay in relays { relay.cancel() } }
        try await waitUntil(other, hears: server)
        let id = try await server.approval()
        #expect(try await state(at: other, of: id) { _ = try await phone.approve(["id": id]) } == .approved)
    }
}
