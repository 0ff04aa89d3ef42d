import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyUAF
import LatchkeyVerify
import Testing

struct ConnectionTests {
    let phone = Phone()

    private func perform(_ operation: UAFOperation, _ transport: FakeTransport) async throws -> UAFServerResponse {
        try await UAFServerConnection(
            requestURL: "https://id.example.com/get", responseURL: "https://id.example.com/send", transport: transport
        ).perform(operation, with: phone.client, as: Phone.caller)
    }

    private func server(asking request: String, verdict: UAFServerResponse = UAFServerResponse(status: .ok))
        -> FakeTransport
    {
        FakeTransport {
            var reply = HTTPResponse.json(
                $0.url.hasSuffix("get") ? UAFReturnedRequest(status: .ok, request: request).json : verdict.json)
            reply.serverCertificate = Draft.certificate
            return reply
        }
    }

    @Test func anOperationCarriesItsChannelBindingAndEndsInHousekeeping() async throws {
        let transport = try server(asking: Phone.registration().uafProtocolMessage)
        #expect(try await perform(.registration, transport).status == .ok)
        #expect(try await phone.keys().map(\.isPending) == [false])
        let sent = try JSON.Object(parsing: transport.requests[1].body).require("uafResponse", .string)
        let binding = try UAFResponse(parsing: sent).finalChallenge.channelBinding
        #expect(binding.serverEndPoint == Draft.certificate.sha256.base64URL)
        #expect(transport.requests.allSatisfy { $0.headers["Content-Type"] == "application/fido+uaf; charset=utf-8" })
        #expect(await outcome { try await perform(.authentication, transport) } == .protocolError)
    }

    @Test(arguments: [true, false])
    func aDeregistrationIsCarriedOutAndIsNoSignIn(comesFirst: Bool) async throws {
        let removal = try await Phone.party.deregistrationRequest([phone.enrol().name])
        var verdict = UAFServerResponse(status: .revokedAuthenticator)
        verdict.newRequest = removal
        let transport = try server(
            asking: comesFirst ? removal : Phone.authentication().uafProtocolMessage, verdict: verdict)
        #expect(try await perform(.authentication, transport).status != .ok)
        #expect(try await phone.keys().isEmpty)
    }

    @Test func aDeregistrationThatComesWithUnknownIsIgnored() async throws {
        var verdict = UAFServerResponse(status: .unknownKeyID)
        verdict.newRequest = try await Phone.party.deregistrationRequest([phone.enrol().name])
        let transport = try server(asking: Phone.authentication().uafProtocolMessage, verdict: verdict)
        #expect(try await perform(.authentication, transport).status == .unknownKeyID)
        #expect(try await phone.keys().count == 1)
    }

    @Test(arguments: [
        (307, "/moved", 2), (307, "https://evil.example/moved", 1), (308, "//evil.example/moved", 1),
        (307, "http://id.example.com/moved", 1), (302, "/moved", 1), (307, "/get", 4),
    ])
    func aRedirectStaysInItsOrigin(status: Int, location: String, requests: Int) async {
        let transport = FakeTransport {
            $0.url.hasSuffix("get")
                ? HTTPResponse(status: status, headers: ["Location": location])
                : .json(UAFReturnedRequest(status: .forbidden))
        }
        #expect(
            await outcome { try await perform(.authentication, transport) }
                == (requests == 2 ? .noError : .protocolError))
        #expect(transport.requests.count == requests)
    }

    @Test func anInsecureTransportEndsTheExchange() async {
        let transport = FakeTransport { _ in throw TransportError(.insecure, "the pin does not match") }
        #expect(await outcome { try await perform(.authentication, transport) } == .insecureTransport)
        let plain = "http://id.example.com/get"
        let code = await outcome {
            try UAFServerConnection(requestURL: plain, responseURL: plain, transport: transport)
        }
        #expect(code == .insecureTransport)
    }
}
