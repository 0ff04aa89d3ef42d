import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension Account {
    /// One of the user's ways to sign in.
    public struct Credential: Sendable, Equatable, Identifiable, Codable {
        public let id: String
        /// As the server names it. More kinds will be added.
        public let kind: String
        /// What the user calls it.
        public let name: String?
        public let createdAt: Date
        public let lastUsedAt: Date?
        /// Whether a passkey is copied to the user's other devices.
        public let isSynced: Bool
        /// The make of the authenticator, where the server knows it.
        public let model: String?

        init(_ record: JSON.Object) throws {
            id = try record.require("id", .string)
            kind = try record.require("kind", .string)
            name = try record.optional("name", .string)
            createdAt = try record.require("created_at", .date)
            lastUsedAt = try record.optional("last_used_at", .date)
            isSynced = try record.optional("synced", .bool) ?? false
            model = try record.optional("model", .string)
        }
    }

    /// One app's standing permission to act for the user.
    public struct Grant: Sendable, Equatable, Identifiable, Codable {
        public let id: String
        public let clientID: String
        public let clientName: String
        public let scopes: [Scope]
        public let createdAt: Date
        public let lastUsedAt: Date?
        /// Whether it is the one that this `Account` uses.
        public let isCurrent: Bool

        init(_ record: JSON.Object) throws {
            id = try record.require("id", .string)
            clientID = try record.require("client_id", .string)
            clientName = try record.optional("client_name", .string) ?? clientID
            scopes = try record.require("scope", .scopes)
            createdAt = try record.require("created_at", .date)
            lastUsedAt = try record.optional("last_used_at", .date)
            isCurrent = try record.optional("current", .bool) ?? false
        }
    }
}

extension JSON.Shape<Date> {
    static var date: Self {
        let seconds = JSON.Shape.numericDate
        return Self(seconds.name) { seconds.read($0).map(Date.init(unixSeconds:)) }
    }
}
