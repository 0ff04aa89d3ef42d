import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import Testing

struct RemoteKeySetTests {
    let fake: FakeProvider
    let keys: RemoteKeySet
    let known: UnverifiedJWT
    let unknown: UnverifiedJWT

    init() throws {
        fake = try FakeProvider()
        keys = RemoteKeySet(url: fake.issuer + "/keys", transport: fake, clock: fake.clock)
        let unsigned = UnsignedJWT(.es256, header: JSON.Object(), claims: JSON.Object())
        known = try UnverifiedJWT(unsigned.signed(by: fake.state.withLock { $0.key }))
        unknown = try UnverifiedJWT(unsigned.signed(by: PrivateKey(generating: .p256)))
    }

    @Test func callersShareOneFetch() async throws {
        try await withThrowingTaskGroup(of: Bool.self) { group in
            for _ in 0..<20 { group.addTask { try await keys.claims(of: known) != nil } }
            for try await isSigned in group { #expect(isSigned) }
        }
        #expect(fake.requests("/keys").count == 1)
    }

    @Test func unknownKeysCauseFetchesAtABoundedRate() async throws {
        for _ in 0..<20 {
            #expect(try await keys.claims(of: unknown) == nil)
            fake.clock.advance(seconds: 1)
        }
        #expect(fake.requests("/keys").count == 3)
    }

    @Test func aWithdrawnKeyStopsWorking() async throws {
        #expect(try await keys.claims(of: known) != nil)
        try fake.state.withLock { $0.key = try PrivateKey(generating: .p256) }
        fake.clock.advance(seconds: 600)
        #expect(try await keys.claims(of: known) == nil)
    }

    @Test func aFailureIsThrownAndNotRetriedAtOnce() async throws {
        fake.script("/keys", nil)
        for _ in 0..<2 { #expect(await failure { try await keys.claims(of: known) } == "timed_out") }
        fake.clock.advance(seconds: 10)
        #expect(try await keys.claims(of: known) != nil)
        #expect(fake.requests("/keys").count == 2)
    }
}
