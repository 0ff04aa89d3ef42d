import LatchkeyCore
import LatchkeyCrypto
import LatchkeyKit
import LatchkeyTesting
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The test clock starts at 1800000000.
struct IDTokenTests {
    let fake: FakeProvider

    init() throws { fake = try FakeProvider() }

    @Test(arguments: [
        #"{"iss":"https://evil.example"}"#, #"{"sub":""}"#, #"{"sub":null}"#, #"{"aud":"other"}"#, #"{"aud":[]}"#,
        #"{"aud":["app","other"]}"#, #"{"azp":"other"}"#, #"{"aud":"other","azp":"app"}"#, #"{"exp":1799999900}"#,
        #"{"exp":null}"#, #"{"exp":1e30}"#, #"{"iat":1800000100}"#, #"{"iat":null}"#, #"{"nbf":1800000100}"#,
        #"{"nonce":"other"}"#, #"{"nonce":null}"#, #"{"at_hash":"AAAAAAAAAAAAAAAAAAAAAA"}"#, #"{"auth_time":null}"#,
        #"{"auth_time":1799999600}"#,
    ])
    func aSpoiledClaimIsRefused(change: String) async throws {
        fake.tampering.claims = try object(change)
        try await expectRefusal()
    }

    @Test(arguments: [
        #"{"alg":"none"}"#, #"{"alg":"HS256"}"#, #"{"alg":"RS256"}"#, #"{"kid":"other"}"#, #"{"typ":"at+jwt"}"#,
    ])
    func aSpoiledHeaderIsRefused(change: String) async throws {
        fake.tampering.header = try object(change)
        try await expectRefusal()
    }

    @Test func aStrangersSignatureIsRefused() async throws {
        fake.tampering.signer = try PrivateKey(generating: .p256)
        try await expectRefusal()
    }

    @Test func aMissingTokenIsRefused() async throws {
        fake.tampering.tokenReply = try object(#"{"id_token":null}"#)
        try await expectRefusal()
    }

    @Test(arguments: ["{}", #"{"aud":["other","app"],"azp":"app"}"#, #"{"at_hash":null,"auth_time":1799999800}"#])
    func soundVariationsAreAccepted(change: String) async throws {
        fake.tampering.claims = try object(change)
        #expect(try await fake.signIn(options: SignInOptions(maximumAge: .seconds(300))).subject == "ada")
    }

    @Test func keyRotationIsFollowed() async throws {
        let client = try fake.client()
        for rotates in [false, false, true] {
            if rotates { try fake.state.withLock { $0.key = try PrivateKey(generating: .p256) } }
            _ = try await client.signIn(using: fake.browser)
        }
        #expect(fake.requests("/keys").count == 2)
    }

    @Test(arguments: [-400.0 * 86400, 400.0 * 86400])
    func aWrongDeviceClockBlocksNothing(error: Double) async throws {
        fake.tampering.metadata = FakeProvider.dpop
        let (store, clock) = (MemoryStateStore(), TestClock(fake.clock.now + error))
        _ = try await fake.client(store: store) { $0.clock = clock }.signIn(using: fake.browser)
        let restarted = try fake.client(store: store) { $0.clock = clock }
        _ = try await restarted.currentAccount()?.send(fake.orders)
        let times = try (fake.requests("/token") + fake.requests("/orders")).map { try $0.proof()?["iat"]?.integer }
        // A little in the past, for a provider that allows nothing in its future.
        #expect(times == Array(repeating: fake.clock.now.unixSeconds - 2, count: 4))
    }

    private func expectRefusal() async throws {
        let (client, options) = (try fake.client(), SignInOptions(maximumAge: .seconds(300)))
        #expect(await failure { try await client.signIn(options: options, using: fake.browser) } == "invalid_id_token")
        #expect(try await client.currentAccount() == nil)
    }
}
