import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import TestSupport
import Testing

@testable import LatchkeyKit

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The provider is under an intermediate, which is under the anchor.
struct TrustAnchorTests {
    struct Federation: HTTPTransport {
        var statements: [String: String] = [:]

        func send(_ request: HTTPRequest) -> HTTPResponse {
            statements[request.url].map { HTTPResponse(status: 200, body: Data($0.utf8)) } ?? HTTPResponse(status: 404)
        }
    }

    private static let names = ["https://id.example", "https://middle.example", "https://anchor.example"]

    /// Statements are numbered from the provider's own, 0, up to the anchor's own, 4.
    private func outcome(spoiling spoiled: Int, _ change: String = "{}", signedByStranger: Bool = false) async throws
        -> String?
    {
        let (clock, keys) = (TestClock(), try (0..<4).map { _ in try PrivateKey(generating: .p256) })
        let sets = keys.map { JWKSet([.init(id: nil, algorithm: nil, key: $0.publicKey)]).json }
        var federation = Federation()
        for number in 0..<5 {
            let (about, by) = (number / 2, (number + 1) / 2)
            let (subject, issuer, isForged) = (Self.names[about], Self.names[by], number == spoiled && signedByStranger)
            let claims = JSON.Object([
                "iss": issuer, "sub": subject, "iat": clock.now.unixSeconds, "exp": clock.now.unixSeconds + 60,
                "jwks": sets[isForged && about == by ? 3 : about],
                "authority_hints": Array(Self.names.dropFirst(about + 1).prefix(1)),
                "metadata": JSON.Object([
                    "federation_entity": JSON.Object(["federation_fetch_endpoint": subject + "/fetch"])
                ]),
            ]).tampered(try object(number == spoiled ? change : "{}"))
            let url = issuer + (about == by ? "/.well-known/openid-federation" : "/fetch?sub=" + Form.escape(subject))
            federation.statements[url] = try UnsignedJWT(
                .es256, header: JSON.Object(["typ": "entity-statement+jwt"]), claims: claims
            )
            .signed(by: keys[isForged ? 3 : by])
        }
        let anchor = try TrustAnchor(
            entityID: #require(URL(string: Self.names[2])), keys: sets[2].json)
        return await failure {
            try await anchor.check(Self.names[0], transport: federation, time: ProviderTime(clock: clock))
        }
    }

    @Test func aSoundChainIsTrusted() async throws {
        #expect(try await outcome(spoiling: 0) == nil)
    }

    @Test(arguments: 0..<5) func eachStatementIsChecked(number: Int) async throws {
        #expect(try await outcome(spoiling: number, signedByStranger: true) == "untrusted_provider")
        for change in [#"{"iss":"x"}"#, #"{"sub":"x"}"#, #"{"exp":1}"#, #"{"iat":1900000000}"#, #"{"crit":["x"]}"#] {
            #expect(try await outcome(spoiling: number, change) == "untrusted_provider")
        }
    }

    @Test(arguments: ["[]", #"["https://id.example"]"#, #"["https://other.example"]"#])
    func hintsThatLeadElsewhereEnd(hints: String) async throws {
        #expect(try await outcome(spoiling: 0, #"{"authority_hints":\#(hints)}"#) == "untrusted_provider")
    }
}
