import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import TestSupport
import TestTraits
import Testing

@testable import LatchkeyKit

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

struct VectorTests {
    @Test(.needsVectors, arguments: Vectors.names(in: "oauth"))
    func realProvidersReplies(path: String) async throws {
        let vector = try Vectors.json(path).requireObject(path)
        let (given, expected) = try (vector.require("response", .object), vector.require("expect", .object))
        var response = try HTTPResponse(
            status: Int(given.require("status", .integer)), body: Data(given.require("body", .string).utf8))
        response.headers["Content-Type"] = given["content_type"]?.string
        var found: JSON.Object
        do {
            found = try await read(response, of: vector)
            found["result"] = .string("accept")
        } catch let error as LatchkeyError {
            let result = [.refused: "oauth_error", .httpError: "http_error"][error.code] ?? "reject"
            found = JSON.Object([
                "result": result, "reason": error.code.rawValue, "error": error.serverError, "status": error.status,
            ])
        }
        for (name, value) in expected.members { #expect(found[name] ?? .null == value, "\(name)") }
    }

    private func read(_ response: HTTPResponse, of vector: JSON.Object) async throws -> JSON.Object {
        switch try vector.require("kind", .string) {
        case "discovery":
            let issuer = try URI(vector.require("configured_issuer", .string))
            let fake = try FakeProvider()
            fake.script("\(issuer.path.withoutFinalSlash)/.well-known/openid-configuration", response)
            let metadata = try await Discovery(issuer: issuer, transport: fake, time: ProviderTime(clock: fake.clock))
                .metadata()
            let facts = JSON.Object([
                "issuer": issuer.text, "advertises_s256": metadata.pkceMethods?.contains("S256") == true,
            ])
            return metadata.endpoints.reduce(into: facts) { $0[$1.key.rawValue] = .string($1.value) }
        case "jwks":
            let keys = try response.read("the keys", JWKSet.init(json:))
            let usable = ["RS256", "ES256", "HS256"].reduce(into: JSON.Object()) { usable, name in
                usable[name] = (JWSAlgorithm(rawValue: name).map { keys.entries(for: $0) } ?? []).compactMap(\.id).json
            }
            return JSON.Object(["kids_for": usable])
        default:
            return Self.facts(try response.read("the tokens", TokenReply.init))
        }
    }

    static func facts(_ reply: TokenReply) -> JSON.Object {
        JSON.Object([
            "access_token": reply.accessToken, "token_type": reply.tokenType, "expires_in": reply.expiresIn,
            "refresh_token": reply.refreshToken, "scopes": reply.scopes?.map(\.rawValue),
        ])
    }
}
