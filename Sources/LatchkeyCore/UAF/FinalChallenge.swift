import LatchkeyCoding
import LatchkeyCrypto

/// The `fcParams` of a response: what the client vouches for, and the authenticator signs.
package struct FinalChallenge: Sendable {
    package let appID: String
    package let challenge: String
    package let facetID: String
    package let channelBinding: UAFChannelBinding
    /// The base64url text, exactly as it travels.
    package let encoded: String

    package init(appID: String, challenge: String, facetID: String, channelBinding: UAFChannelBinding) {
        self.appID = appID
        self.challenge = challenge
        self.facetID = facetID
        self.channelBinding = channelBinding
        encoded =
            JSON.Object(["appID": appID, "challenge": challenge, "facetID": facetID, "channelBinding": channelBinding])
            .json.serialized.base64URL
    }

    package init(encoded: String) throws {
        let json = try JSON(parsingUAF: [UInt8](anyBase64: encoded)).requireObject("\"fcParams\"")
        appID = try json.require("appID", .characters(1...512))
        challenge = try json.require("challenge", .characters(1...128))
        facetID = try json.require("facetID", .characters(1...512))
        channelBinding = try UAFChannelBinding(json: json.require("channelBinding", .object))
        self.encoded = encoded
    }

    /// The hash is of the text, not of the JSON inside it.
    package var hash: [UInt8] { encoded.bytes.sha256 }
}
