import LatchkeyCoding

/// One element of a server's request: the request in one version of the protocol.
package struct UAFRequest: Sendable, JSONRepresentable {
    package enum Body: Sendable {
        case registration(challenge: String, username: String, policy: UAFPolicy)
        case authentication(challenge: String, transactions: [UAFTransaction], policy: UAFPolicy)
        case deregistration([Removal])
    }

    /// Keys to forget. A part that is nil is a wildcard.
    package struct Removal: Sendable, Equatable, JSONRepresentable {
        package let aaid: AAID?
        package let keyID: [UInt8]?

        package init(aaid: AAID?, keyID: [UInt8]?) {
            self.aaid = aaid
            self.keyID = keyID
        }

        package var json: JSON { JSON.Object(["aaid": aaid?.description ?? "", "keyID": keyID?.base64URL ?? ""]).json }
    }

    package static let firstVersionWithWildcards = UAFVersion(1, 1)

    package let header: UAFHeader
    package let body: Body

    package init(header: UAFHeader, body: Body) {
        self.header = header
        self.body = body
    }

    /// Reads the best element of a request message. Nil when none has a supported version.
    package init?(message: String) throws {
        guard let elements = try JSON(parsingUAF: message.utf8).array else {
            throw MalformedInput("a UAF request must be a JSON list")
        }
        guard let json = try UAFVersion.bestElement(of: elements, known: UAFVersion.supported) else { return nil }
        header = try UAFHeader(json: json.require("header", .object))
        guard header.operation != .deregistration else {
            body = .deregistration(try Self.removals(in: json, version: header.version))
            return
        }
        _ = try json.require("challenge", .octets(8...64))
        let challenge = try json.require("challenge", .characters(1...128))
        let policy = try UAFPolicy(received: json.require("policy", .object))
        if header.operation == .registration {
            let username = try json.require("username", .characters(1...128))
            body = .registration(challenge: challenge, username: username, policy: policy)
        } else {
            let renderings = try json.optional("transaction", .filledList(of: .object, atMost: 32)) ?? []
            body = try .authentication(
                challenge: challenge, transactions: renderings.map(UAFTransaction.init(json:)), policy: policy)
        }
    }

    private static func removals(in json: JSON.Object, version: UAFVersion) throws -> [Removal] {
        let entries = try json.require("authenticators", .filledList(of: .object))
        return try entries.map { entry in

            guard try entry.require("keyID", .string).isEmpty else {
                return try Removal(aaid: entry.require("aaid", .aaid), keyID: entry.require("keyID", .octets(1...2048)))
            }
            guard entries.count == 1, version >= firstVersionWithWildcards else {
                throw MalformedInput("a wildcard needs version 1.1, and must be the only entry")
            }
            return try Removal(aaid: entry["aaid"]?.string == "" ? nil : entry.require("aaid", .aaid), keyID: nil)
        }
    }

    package var json: JSON {
        switch body {
        case .registration(let challenge, let username, let policy):
            JSON.Object(["header": header, "challenge": challenge, "username": username, "policy": policy]).json
        case .authentication(let challenge, let transactions, let policy):
            JSON.Object([
                "header": header, "challenge": challenge, "transaction": transactions.unlessEmpty, "policy": policy,
            ]).json
        case .deregistration(let removals):
            JSON.Object(["header": header, "authenticators": removals]).json
        }
    }
}
