import LatchkeyCoding
import LatchkeyCore
import LatchkeyHTTPClient
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

@Suite(.serialized) struct TransportTests {
    @Test func sendsMethodHeadersAndBodyAsGiven() async throws {
        let (server, transport) = (try await EchoServer(), SystemTransport())
        let cases: [(String, [UInt8])] = [
            ("GET", []), ("POST", []), ("POST", [0, 255]), ("PATCH", [1]), ("DELETE", []),
        ]
        for (method, body) in cases {
            let headers: HTTPHeaders = ["X-One": "1", "X-Empty": ""]
            let request = HTTPRequest(
                method: method, url: server.url + "/a/../b?c=%2B", headers: headers, body: Data(body))
            let facts = try await JSON(parsing: transport.send(request).body)
            let seen = [
                facts["method"], facts["body"], facts["paths"]?.array?.last, facts["headers"]?["x-one"],
                facts["headers"]?["x-empty"], facts["headers"]?["content-type"],
            ]
            #expect(seen.map { $0?.string } == [method, body.hex, "/a/../b?c=%2B", "1", "", nil])
        }
        #expect(try await transport.send(HTTPRequest(method: "HEAD", url: server.url)).body.isEmpty)
    }

    @Test func followsNoRedirectAndKeepsNoCookie() async throws {
        let (server, transport) = (try await EchoServer(), SystemTransport())
        let response = try await transport.send(HTTPRequest(url: server.url + "/redirect"))
        #expect(response.status == 302 && response.serverCertificate == nil)
        #expect(response.headers["set-cookie"] == "a=1, b=2")
        let facts = try await server.facts(through: transport)
        #expect(facts["headers"]?["cookie"] == nil)
        #expect(facts["paths"] == ["/redirect", "/"].json)
    }

    @Test func dropsAHeaderThatWouldBeSlowToCompare() async throws {
        let server = try await EchoServer()
        let headers = try await SystemTransport().send(HTTPRequest(url: server.url + "/marks")).headers
        withExtendedLifetime(server) { #expect(headers["Marks-30"] != nil && headers["Marks-31"] == nil) }
    }

    @Test func limitsTimeAndSize() async throws {
        let server = try await EchoServer()
        #expect(await server.failure("/hang", through: server.transport { $0.timeout = .zero }) == .timedOut)
        let small = server.transport { $0.maximumReplyBytes = 50_000 }
        #expect(await server.failure("/large", through: small) == .replyTooLarge)
        #expect(await server.failure(through: small) == nil)
    }

    @Test func aHangingRequestHoldsUpNoOtherAndCanBeCancelled() async throws {
        let (server, transport) = (try await EchoServer(), SystemTransport())
        let hanging = Task { try await server.facts("/hang", through: transport) }
        _ = try await server.facts("/once-hanging", through: transport)
        hanging.cancel()
        await #expect(throws: CancellationError.self) { try await hanging.value }
    }

    @Test func refusesRequestsThatCouldBeMisread() async throws {
        let (server, transport) = (try await EchoServer(), SystemTransport())
        let headers: [HTTPHeaders] = [
            ["A": "1\r\nB: 2"], ["A": "1\n"], ["A": "\0"], ["A: 1": "2"], ["content-length": "1"],
        ]
        let requests = headers.map { HTTPRequest(url: server.url, headers: $0) }
        for request in requests + [
            HTTPRequest(method: "GET /", url: server.url), HTTPRequest(url: server.url + "/a b"),
        ] {
            #expect(await transport.failure(of: request) == .invalidRequest)
        }
        #expect(try await server.facts(through: transport)["paths"] == ["/"].json)
    }
}
