import LatchkeyCoding
import LatchkeyCore
import Testing

@testable import LatchkeyKit

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

struct ReplyReadingTests {
    @Test(arguments: [
        (#"{"expires_in":"60"}"#, #"{"expires_in":60}"#), (#"{"expires_in":-5}"#, #"{"expires_in":0}"#),
        (#"{"expires_in":1e300}"#, #"{"expires_in":2147483647}"#), (#"{"expires_in":59.5}"#, #"{"expires_in":59}"#),
        (#"{"scope":"a  b,c"}"#, #"{"scopes":["a","b,c"]}"#), (#"{"scope":["a","b"]}"#, #"{"scopes":["a","b"]}"#),
        (#"{"refresh_token":"","token_type":"BEARER"}"#, "{}"),
    ])
    func tokenRepliesAreReadLeniently(change: String, expected: String) throws {
        let base = JSON.Object(["access_token": "a", "token_type": "bearer"])
        #expect(try VectorTests.facts(TokenReply(base.merging(object(change)))) == base.merging(object(expected)))
    }

    @Test(arguments: [
        (200, #"{"token_type":"Bearer"}"#, "malformed"), (200, #"{"access_token":"a"}"#, "malformed"),
        (200, #"{"access_token":"a\r\nb","token_type":"Bearer"}"#, "malformed"), (200, "<html>", "malformed"),
        (200, #"{"access_token":"a","token_type":"mac"}"#, "malformed"),
        (200, #"{"access_token":"a","token_type":"DPoP"}"#, "malformed"),
        (200, #"{"access_token":"a","token_type":"Bearer","expires_in":"nan"}"#, "malformed"),
        (200, #"{"error":"nope","access_token":"a","token_type":"Bearer"}"#, "nope"), (200, "error=nope", "nope"),
        (400, "", "http_error"), (302, #"{"access_token":"a","token_type":"Bearer"}"#, "http_error"),
    ])
    func unusableTokenRepliesAreRefused(status: Int, body: String, expected: String) async throws {
        let fake = try FakeProvider()
        fake.script(
            "/token", HTTPResponse(status: status, headers: ["Content-Type": Form.mediaType], body: Data(body.utf8)))
        #expect(await failure { try await fake.signIn() } == expected)
    }

    @Test(arguments: [
        (#"Bearer error="a", error_description="x, \"y\" = z""#, ["error": "a", "error_description": #"x, "y" = z"#]),
        (#"Basic abc==, Bearer realm="r", DPoP algs="ES256", ERROR = b"#, ["algs": "ES256", "error": "b"]),
        (#"Bearer realm="error=a""#, [:]), (#"Other error="a""#, [:]), (#",=,"\"#, [:]),
    ])
    func challengesAreParsed(header: String, expected: [String: String]) {
        #expect(HTTPResponse.challenge(header).challenge == expected)
    }

    @Test func httpDatesAreParsed() {
        let dates = [
            "Sun, 06 Nov 1994 08:49:37 GMT", "Tue, 29 Feb 2028 23:59:59 GMT", "Sun, 06 Nov 1994 08:49 GMT", "0",
        ]
        #expect(dates.map(ProviderTime.seconds) == [784_111_777, 1_835_481_599, nil, nil])
    }
}
