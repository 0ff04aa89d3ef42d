import LatchkeyCoding

/// One authenticator's part of a response: its assertion, and what travels unsigned beside it.
public struct UAFAssertionEnvelope: Sendable {
    /// The assertion scheme, which is `UAFV1TLV` unless set.
    public var scheme = UAFTraits.tlvScheme
    /// The TLV bytes, exactly as the authenticator made them.
    public var assertion: [UInt8]
    public var extensions: [UAFExtension] = []
    package var pngCharacteristics: [JSON.Object] = []

    public init(assertion: [UInt8]) {
        self.assertion = assertion
    }
}

extension UAFAssertionEnvelope: JSONRepresentable {
    package init(json: JSON.Object) throws {
        assertion = try json.require("assertion", .octets(UAFAssertion.byteCount))
        scheme = try json.require("assertionScheme", .characters(1...32))
        extensions = try UAFExtension.list(in: json)
        pngCharacteristics = try PNGCharacteristics.list(in: json)
    }

    package var json: JSON {
        JSON.Object([
            "assertionScheme": scheme, "assertion": assertion.base64URL,
            "tcDisplayPNGCharacteristics": pngCharacteristics.unlessEmpty, "exts": extensions.unlessEmpty,
        ]).json
    }
}
