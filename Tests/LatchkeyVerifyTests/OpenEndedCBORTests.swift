import LatchkeyCoding
import Testing

@testable import LatchkeyVerify

@Suite struct OpenEndedCBORTests {
    @Test func mapsAndArraysOfIndefiniteLengthAreRead() throws {
        let expected: CBOR = [1: .array([2]), "a": [3: 4]]
        #expect(try CBOR(decodingOpenEnded: [UInt8](hex: "bf019f02ff6161bf0304ffff")) == expected)
    }

    @Test(arguments: [
        ("bfa1", "key must be an integer, text or bytes"),
        ("bfbf", "key must be an integer, text or bytes"),
        ("bf01009f", "key must be an integer, text or bytes"),
        ("bf01000100ff", "repeats a key"),
        ("bf01ff", "lacks a value"),
        ("bf0100", "ends too early"),
    ])
    func aBadMapIsRefusedWithItsCause(hex: String, cause: String) throws {
        let error = try #require(throws: MalformedInput.self) { try CBOR(decodingOpenEnded: [UInt8](hex: hex)) }
        #expect(error.reason.contains(cause))
    }
}
