import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyIdentity
import LatchkeySupport
import LatchkeyVerify

/// The `serverData` of a UAF request that went to a phone: its challenge, and all that it was given for.
struct PhoneTicket: Sealable {
    static let purpose = "phone ticket"
    static let lifetime: Int64 = 300

    let challenge: UAFChallenge
    /// The ID of the sign-in or approval, or the fingerprint of the enrolment's authority.
    let subject: String
    let userID: String
    private let holder: String

    init(_ challenge: UAFChallenge, subject: String, userID: String, for call: PhoneCall) {
        self.challenge = challenge
        self.subject = subject
        self.userID = userID
        holder = Self.holder(of: call)
    }

    init(json: JSON.Object) throws {
        challenge = try UAFChallenge(serialized: json.require("challenge", .bytes))
        subject = try json.require("subject", .string)
        userID = try json.require("sub", .string)
        holder = try json.require("holder", .string)
    }

    var json: JSON {
        JSON.Object(["challenge": challenge.serialized.base64URL, "subject": subject, "sub": userID, "holder": holder])
            .json
    }

    /// The call's UAF response, and the ticket in it, which must have been given to this caller for this subject.
    static func presented(in call: PhoneCall, subject: String, sealer: Sealer) throws -> (
        response: UAFResponse, ticket: PhoneTicket, unspent: Proof
    ) {
        let response = try UAFResponse(parsing: call.parameters.require("uaf_response", .string))
        guard let sealed = sealer.open(Self.self, from: response.serverData ?? "", at: call.now),
            sealed.value.subject == subject, sealed.value.holder == holder(of: call)
        else { throw UAFRefusal.staleChallenge }
        return (response, sealed.value, Proof(singleUse: sealed.singleUse, ifReplayed: UAFRefusal.staleChallenge))
    }

    private static func holder(of call: PhoneCall) -> String {
        [call.keyThumbprint, call.caller.client.id, call.caller.instance?.id ?? ""].json.serialized.sha256.base64URL
    }
}
