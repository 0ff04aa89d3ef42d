import LatchkeyCoding
import LatchkeyIdentity
import LatchkeySupport

/// The sealed tickets of open sign-up, each of which allows making one account.
struct SignUpTickets: Sendable {
    private struct Ticket: Sealable {
        static let purpose = "sign-up"
        static let lifetime: Int64 = 900

        let name: String

        var json: JSON { JSON.Object(["name": name]).json }

        init(name: String) throws {
            self.name = try Label.checked(name, as: "the name", limit: 64)
        }

        init(json: JSON.Object) throws {
            try self.init(name: json.require("name", .string))
        }
    }

    let isOpen: Bool
    let sealer: Sealer
    let signUps: SignUps

    func requireOpen() throws {
        guard isOpen else { throw Refusal(403, .signupDisabled, "this service is by invitation") }
    }

    func issue(name: String, at now: Int64) throws -> (token: String, expiresAt: Int64) {
        (try sealer.seal(Ticket(name: name), at: now), now + Ticket.lifetime)
    }

    /// Nil when the token is not a live ticket.
    func authority(for token: String, at now: Int64) -> EnrolmentAuthority? {
        guard isOpen, let ticket = sealer.open(Ticket.self, from: token, at: now) else { return nil }
        return try? signUps.authority(name: ticket.value.name, ticketID: ticket.id, ticket: ticket.singleUse, at: now)
    }
}
