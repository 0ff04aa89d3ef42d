import LatchkeyCoding

/// The members of a `PublicKeyCredential` that both ceremonies share.
struct CredentialEnvelope {
    let id: [UInt8]
    let response: JSON.Object
    let attachment: String?
    let extensionResults: JSON.Object

    var json: JSON {
        JSON.Object([
            "id": id.base64URL, "rawId": id.base64URL, "type": "public-key", "response": response,
            "authenticatorAttachment": attachment, "clientExtensionResults": extensionResults,
        ]).json
    }
}

extension CredentialEnvelope {
    init(json: JSON) throws {
        let credential = try json.requireObject("the credential")
        guard try credential.require("type", .string) == "public-key" else {
            throw MalformedInput("the credential's \"type\" must be public-key")
        }
        id = try credential.require("id", .bytes)
        if let rawID = try credential.optional("rawId", .bytes), rawID != id {
            throw MalformedInput("the credential's \"id\" and \"rawId\" differ")
        }
        response = try credential.require("response", .object)
        attachment = try credential.optional("authenticatorAttachment", .string)
        extensionResults = try credential.optional("clientExtensionResults", .object) ?? JSON.Object()
    }
}
