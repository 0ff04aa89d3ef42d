/// What a back end has asked a user to approve.
struct ApprovalRequest: Sendable {
    private static let maximumDetailsBytes = 8192

    let clientID: String
    let permissions: Permissions
    let text: String
    /// RFC 9396.
    let details: [JSON]?

    init(form: Form, client: Client, settings: Settings) throws {
        clientID = client.id
        permissions = try Permissions(requestedIn: form, by: client, settings: settings).refusingAccountScope()
        guard permissions.scopes.contains("openid") else {
            throw Refusal(400, "invalid_scope", "scope must have openid")
        }
        text = form["binding_message"] ?? ""
        do {
            _ = try UAFTransaction(text: text)
        } catch let error as MalformedInput {
            throw Refusal(400, "invalid_binding_message", error.reason)
        }
        details = try form["authorization_details"].map(Self.checkedDetails)
    }

    init(json: JSON.Object) throws {
        clientID = try json.require("client_id", .string)
        permissions = try Permissions(json: json)
        text = try json.require("text", .string)
        details = try json.optional("authorization_details", .array)
    }

    var json: JSON.Object {
        JSON.Object(["client_id": clientID, "text": text, "authorization_details": details]).merging(permissions.json)
    }

    func describe(in operation: inout PhoneOperation, settings: Settings) {
        (operation.asker, operation.text, operation.details) = (
            settings.client(id: clientID)?.name ?? clientID, text, details
        )
    }

    /// The challenge follows from the request's random ID, so one assertion cannot stand in two receipts.
    func challenge(id: String) throws -> UAFChallenge {
        try UAFChallenge(
            .authentication, value: ApprovalReceipt.challenge(requestID: id), transactions: [UAFTransaction(text: text)]
        )
    }

    private static func checkedDetails(_ text: String) throws -> [JSON] {
        // A phone reads them three levels down in its list, which must not become too deep to parse.
        guard text.utf8.count <= maximumDetailsBytes, let details = try? JSON(parsing: text.utf8).array,
            (try? JSON(parsing: "[[[\(text)]]]".utf8)) != nil, !details.isEmpty,
            details.allSatisfy({ $0["type"]?.string != nil })
        else {
            throw Refusal(
                400, "invalid_authorization_details",
                "authorization_details must be a JSON list of objects that each have a type, in at most 8192 bytes")
        }
        return details
    }
}
