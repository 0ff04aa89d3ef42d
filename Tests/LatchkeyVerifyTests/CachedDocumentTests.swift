import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import LatchkeyVerify
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

struct CachedDocumentTests {
    static let listing = #"{"entries": {"0AB": {"status": "SUSPENDED"}}}"#
    static let url = "https://status.example/list"
    static let itemName = "cache." + url.bytes.sha256.prefix(16).hex

    let clock = TestClock()
    let storage = MemoryStateStore()
    let transport = ScriptedTransport { _ in HTTPResponse(status: 200, body: Data(listing.utf8)) }

    func makeList(from source: CachedDocument<AndroidStatusList>.Source = .url(url)) -> CachedDocument<
        AndroidStatusList
    > {
        .statusList(from: source, transport: transport, storage: storage, clock: clock)
    }

    func verdict(of list: CachedDocument<AndroidStatusList>) async throws -> VerificationError.Code? {
        try await refusal { try list.fresh().check(serials: ["ab"]) }?.code
    }

    @Test func fetchesOnlyWhenDue() async throws {
        let list = makeList()
        #expect(try await verdict(of: list) == .unavailable)
        try await list.refresh()
        try await list.refresh()
        try await makeList().refresh()
        #expect(try await verdict(of: list) == .revoked)
        #expect(transport.requestCount == 1)
        transport.serve(#"{"entries": {}}"#)
        clock.advance(seconds: 3600)
        try await list.refresh()
        #expect(try await verdict(of: list) == nil)
    }

    @Test(arguments: [(500, #"{"entries": {}}"#), (200, "<html>"), (200, "{}")])
    func keepsTheLastGoodCopyAcrossARestartUntilItIsStale(status: Int, body: String) async throws {
        try await makeList().refresh()
        transport.serve(body, status: status)
        clock.advance(seconds: 3 * 86_400 - 1)
        let list = makeList()
        await #expect(throws: (any Error).self) { try await list.refresh() }
        #expect(try await verdict(of: list) == .revoked)
        clock.advance(seconds: 1)
        #expect(try await verdict(of: list) == .unavailable)
        #expect(list.latest != nil)
    }

    @Test func replacesADamagedCopyButNotANewerOne() async throws {
        let newer = #"{"version": 2}"#.bytes
        storage.write(Self.itemName, newer)
        await #expect(throws: MalformedInput.self) { try await makeList().refresh() }
        #expect(storage.read(Self.itemName) == newer)
        storage.write(Self.itemName, [0xFF])
        try await makeList().refresh()
        #expect(storage.read(Self.itemName)?.suffix(Self.listing.count) == Self.listing.bytes[...])
    }

    @Test func readsAFileAndNoPlainHTTP() async throws {
        let folder = try TemporaryFolder()
        try Data(Self.listing.utf8).write(to: URL(fileURLWithPath: folder.path + "/list"))
        let list = makeList(from: .file(folder.path + "/list"))
        try await list.refresh()
        #expect(try await verdict(of: list) == .revoked)
        await #expect(throws: TransportError.self) { try await makeList(from: .url("http://status.example")).refresh() }
        #expect(transport.requestCount == 0)
        withExtendedLifetime(folder) {}
    }

    @Test func neverTakesAnOlderBLOBEvenAfterARestart() async throws {
        let root = try TestCertificate.makeRoot()
        let signer = MetadataBLOB.Signer(host: "mds.example", roots: try root.roots)
        let caches: [CachedDocument<MetadataBLOB>] = (0..<2).map { _ in
            .metadataBLOB(from: .url(Self.url), signer: signer, transport: transport, storage: storage, clock: clock)
        }
        transport.serve(try MetadataTests.Edition(number: 7).jwt(under: root))
        try await caches[0].refresh()
        transport.serve(try MetadataTests.Edition(number: 6).jwt(under: root))
        clock.advance(seconds: 40 * 86_400)
        #expect(try await refusal(of: caches[1].refresh)?.code == .outdatedMetadata)
        #expect(try caches[1].fresh().number == 7)
        clock.advance(seconds: 7 * 86_400)
        #expect(try await refusal(of: caches[1].fresh)?.code == .unavailable)
    }
}
