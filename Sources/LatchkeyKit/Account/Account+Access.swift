import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension Account {
    /// A browser in which the user is signed in.
    public struct BrowserSession: Sendable, Equatable, Identifiable, Codable {
        public let id: String
        /// What the browser says that it is, such as "Firefox on Windows".
        public let browser: String?
        /// The network address that it signed in from.
        public let address: String?
        /// The kind of sign-in, as an ID token's `acr` names it.
        public let acr: String
        public let createdAt: Date
        public let expiresAt: Date
        public let madeBy: [NamedItem]

        init(_ record: JSON.Object) throws {
            id = try record.require("id", .string)
            browser = try record.optional("browser", .string)
            address = try record.optional("address", .string)
            acr = try record.require("acr", .string)
            createdAt = try record.require("created_at", .date)
            expiresAt = try record.require("expires_at", .date)
            madeBy = try record.makers()
        }
    }

    /// What the user has allowed another party's app, which it then gets without asking.
    public struct Consent: Sendable, Equatable, Identifiable, Codable {
        /// The client's ID.
        public let id: String
        public let clientName: String
        /// Scopes and resources.
        public let permissions: [String]
        public let createdAt: Date?

        init(_ record: JSON.Object) throws {
            id = try record.require("id", .string)
            clientName = try record.optional("client_name", .string) ?? id
            permissions = try record.require("permissions", .strings)
            createdAt = try record.optional("created_at", .date)
        }
    }

    /// A link that can still add a credential to the account.
    public struct OpenInvitation: Sendable, Equatable, Identifiable, Codable {
        public let id: String
        /// Why it was made, as the server names that.
        public let reason: String
        public let isOpened: Bool
        public let needsCode: Bool
        public let createdAt: Date?
        public let expiresAt: Date
        public let madeBy: [NamedItem]

        init(_ record: JSON.Object) throws {
            id = try record.require("id", .string)
            reason = try record.require("reason", .string)
            isOpened = try record.optional("opened", .bool) ?? false
            needsCode = try record.optional("needs_code", .bool) ?? false
            createdAt = try record.optional("created_at", .date)
            expiresAt = try record.require("expires_at", .date)
            madeBy = try record.makers()
        }
    }

    /// What can be told of the user's recovery codes. The codes themselves cannot be read again.
    public struct RecoverySheet: Sendable, Equatable, Codable {
        public let remaining: Int
        /// Nil while the codes work.
        public let suspension: Suspension?
        public let createdAt: Date
        public let madeBy: [NamedItem]

        init(_ record: JSON.Object) throws {
            remaining = try Int(clamping: record.require("remaining", .integer))
            suspension = try record.suspension()
            createdAt = try record.require("created_at", .date)
            madeBy = try record.makers()
        }
    }

    /// The browsers in which the user is signed in.
    public func sessions() async throws -> [BrowserSession] { try await list("sessions", BrowserSession.init) }

    /// What the user has allowed other parties' apps.
    public func consents() async throws -> [Consent] { try await list("consents", Consent.init) }

    /// The links that can still add a credential.
    public func invitations() async throws -> [OpenInvitation] { try await list("invitations", OpenInvitation.init) }

    /// Nil when the user has no recovery codes.
    public func recoverySheet() async throws -> RecoverySheet? {
        try await call("GET", "recovery-codes").read("the recovery codes") {
            $0["status"] == nil ? nil : try RecoverySheet($0)
        }
    }
}
