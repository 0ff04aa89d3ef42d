import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyHTTPClient
import Testing

@Suite(.serialized) struct TLSTests {
    #if canImport(Darwin)
        /// URLSession offers no choice of cipher.
        static let weakCiphers: [String] = []
    #else
        static let weakCiphers = ["cbc"]
    #endif

    @Test(arguments: ["tls1.3", "tls1.2"])
    func reportsTheCertificateAlsoOnAReusedConnection(mode: String) async throws {
        let server = try await EchoServer(mode)
        let transport = server.transport { _ in }
        var ports = Set<Int64?>()
        for _ in 0..<3 {
            let response = try await transport.send(HTTPRequest(url: server.url))
            #expect(try response.serverCertificate == server.certificate())
            ports.insert(try JSON(parsing: response.body)["peer_port"]?.integer)
        }
        #expect(ports.count == 1)
    }

    @Test(arguments: ["tls1.1", "wrong-name"] + weakCiphers)
    func refusesAWeakOrMisnamedServer(mode: String) async throws {
        let server = try await EchoServer(mode)
        #expect(await server.failure(through: server.transport { _ in }) == .insecure)
    }

    @Test func noRequestReachesAServerThatIsUntrustedOrLacksThePinnedKey() async throws {
        let server = try await EchoServer("tls1.3")
        let (right, wrong) = (try server.pin(), PublicKeyPin(try PrivateKey(generating: .p256).publicKey))
        let refusing = [
            SystemTransport(), server.transport { $0.pins = ["localhost": [wrong]] },
            server.transport { ($0.pins, $0.extraRootsFile) = (["localhost": [right]], nil) },
            server.transport { $0.extraRootsFile? += ".missing" },
        ]
        for transport in refusing { #expect(await server.failure("/secret", through: transport) == .insecure) }
        let withBackup = server.transport { $0.pins = ["localhost": [wrong, right]] }
        #expect(try await server.facts(through: withBackup)["paths"] == ["/"].json)
    }
}
