import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import Testing

@testable import LatchkeyHTTPClient

/// These make no connection.
struct CheckedRequestTests {
    @Test(arguments: ["http://id.example/", "http://localhost.example/", "file:///file", "ftp://localhost/"])
    func onlyHTTPSOrLoopbackIsAllowed(url: String) {
        let error = #expect(throws: TransportError.self) { try CheckedRequest(HTTPRequest(url: url), pins: [:]) }
        #expect(error?.code == .insecure)
    }

    @Test func pinsFollowTheHostHoweverItIsSpelled() throws {
        let pins = ["ID.example": [PublicKeyPin(try PrivateKey(generating: .p256).publicKey)], "none.example": []]
        let counts = [
            "https://id.example/", "https://id.EXAMPLE.:8443/", "https://api.example/", "https://none.example/",
        ]
        .map { try? CheckedRequest(HTTPRequest(url: $0), pins: pins).pins.count }
        #expect(counts == [1, 1, 0, nil])
        #expect(throws: MalformedInput.self) { try PublicKeyPin(sha256Base64: "AAAA") }
    }
}
