import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit
import LatchkeyUAF

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension AppCommands {
    private static let enrolmentOptions = [
        Option("code", "CODE", summary: "The code that was delivered apart from the invitation."),
        Option("name", "NAME", summary: "What to call this device. Default: Latchkey CLI."),
    ]
    private static let signInOptions = [
        Option("number", "NN", summary: "For a sign-in: the number that the browser shows."), userOption,
    ]
    private static let reasons = DenialReason.all.map(\.rawValue).joined(separator: ", ")

    static let enrol = Command(
        name: "enrol", summary: "Enrol from an invitation link. LATCHKEY_PIN gives the PIN.", operands: ["LINK"],
        options: enrolmentOptions + SoftwarePhone.options
    ) { invocation in
        try await SoftwarePhone.run(invocation, link: invocation.operands[0]) { app in
            let offer = try await app.phone.open(invocation.operands[0])
            guard offer.kind == .enrolment else {
                throw CommandFailure("this is no invitation; use 'latchkey app open'")
            }
            try await accept(offer, on: app, invocation)
        }
    }

    static let open = Command(
        name: "open", summary: "Show what a link or a QR code's text asks, and agree to it.", operands: ["LINK"],
        options: enrolmentOptions + signInOptions + SoftwarePhone.options
    ) { invocation in
        try await SoftwarePhone.run(invocation, link: invocation.operands[0]) { app in
            try await review(app.phone.open(invocation.operands[0]), on: app, invocation)
        }
    }

    static let pending = Command(
        name: "pending", summary: "List the sign-ins and approvals that wait for this phone.",
        options: SoftwarePhone.options
    ) { invocation in
        try await SoftwarePhone.run(invocation) { app in
            _ = try await app.phone.start()
            let inbox = try await app.phone.pending()
            let rows = inbox.offers.flatMap { offer in
                [[offer.id ?? "", offer.usernames.joined(separator: ", "), offer.asker ?? "", offer.summary]]
                    + offer.fields.map { ["", "", "", "  \($0.label): \($0.value)"] }
            }
            let notices = inbox.notices.map {
                JSON.Object([
                    "user_id": $0.userID, "name": $0.name, "device_id": $0.deviceID,
                    "created_at": $0.createdAt.unixSeconds,
                ])
            }
            let lines = inbox.notices.map {
                "New credential: \($0.name.printable()), at \($0.createdAt.formatted(.iso8601))"
            }
            let suspensions = inbox.suspensions.map {
                JSON.Object([
                    "user_id": $0.userID, "name": $0.name, "device_id": $0.deviceID,
                    "cause": $0.suspension.cause.rawValue, "at": $0.suspension.since.unixSeconds,
                ])
            }
            let warnings = inbox.suspensions.map {
                "Suspended credential: \($0.name.printable()), at \($0.suspension.since.formatted(.iso8601))"
            }
            let table =
                rows.isEmpty ? "Nothing is waiting." : Terminal.table([["ID", "ACCOUNT", "FROM", "ASKS"]] + rows)
            invocation.report(
                JSON.Object(["operations": inbox.offers.map(\.facts), "notices": notices, "suspensions": suspensions]),
                text: ([table] + lines + warnings).joined(separator: "\n"))
        }
    }

    static let approve = Command(
        name: "approve", summary: "Approve the waiting operation with this ID, or the only one.", operands: ["[ID]"],
        options: signInOptions + SoftwarePhone.options
    ) { invocation in
        try await SoftwarePhone.run(invocation) {
            try await review(chosenOffer(on: $0, invocation), on: $0, invocation)
        }
    }

    static let deny = Command(
        name: "deny", summary: "Deny the waiting operation with this ID, or the only one.", operands: ["[ID]"],
        options: [Option("reason", "REASON", summary: "Say why: \(reasons).")] + SoftwarePhone.options
    ) { invocation in
        let reason = try invocation.value("reason", as: "one of " + reasons) { text in
            DenialReason.all.first { $0.rawValue == text }
        }
        try await SoftwarePhone.run(invocation) { app in
            let offer = try await chosenOffer(on: app, invocation)
            if let reason {
                try await offer.deny(reason: reason)
            } else {
                try await offer.deny()
            }
            invocation.report(
                offer.facts.merging(JSON.Object(["status": "denied", "reason": reason?.rawValue])),
                text: "Denied: " + offer.summary.printable())
        }
    }

    /// It never picks among several, which with --yes would approve one that nobody has looked at.
    private static func chosenOffer(on app: SoftwarePhone, _ invocation: Invocation) async throws -> PhoneOffer {
        if let id = invocation.operands.first { return try await app.phone.open(id: id) }
        let offers = try await app.phone.pending().offers
        guard offers.count <= 1 else {
            throw CommandFailure("several are waiting; name an ID from 'latchkey app pending'")
        }
        guard let offer = offers.first else {
            throw CommandFailure("nothing is waiting; have the back end or the browser ask again, as a request expires")
        }
        return offer
    }

    private static func review(_ offer: PhoneOffer, on app: SoftwarePhone, _ invocation: Invocation) async throws {
        let rows: KeyValuePairs<String, String?> = [
            "Service": "\(offer.serviceName) (\(app.issuer))", "Account": offer.usernames.joined(separator: ", "),
            "From": offer.asker, "Asks": offer.summary,
        ]
        Terminal.note(Terminal.table(rows.compactMap { label, value in value.map { [label, $0] } }))
        // In a table of their own, so that no field can pass for one of the rows above.
        if !offer.fields.isEmpty { Terminal.note(Terminal.table(offer.fields.map { ["    " + $0.label, $0.value] })) }
        // Typing the number is the agreement to a sign-in.
        if offer.kind != .signIn { try invocation.agree("Do you agree?") }
        try await accept(offer, on: app, invocation)
    }

    private static func accept(_ offer: PhoneOffer, on app: SoftwarePhone, _ invocation: Invocation) async throws {
        func typed(_ option: String, _ prompt: String) throws -> String {
            guard let text = invocation.value(option) ?? Terminal.ask(prompt), !text.trimmed.isEmpty else {
                throw CommandFailure("no \(option) was given; type it, or pass --\(option)")
            }
            return text
        }
        guard offer.kind == .enrolment else {
            if offer.kind == .signIn {
                try await offer.signIn(
                    number: typed("number", "The number that the browser shows: "), as: invocation.value("user"))
            } else {
                try await offer.approve()
            }
            return invocation.report(
                offer.facts.merging(JSON.Object(["status": "approved"])), text: "Approved: " + offer.summary.printable()
            )
        }
        let code = try offer.needsCode ? typed("code", "The code that you got separately: ") : nil
        // First, since the enrolment may succeed though this process never hears of it.
        try await app.remember()
        do {
            let status = try await offer.enrol(code: code)
            invocation.report(
                JSON.Object([
                    "type": offer.kind.rawValue, "issuer": app.issuer, "username": offer.usernames.first,
                    "device_id": status.deviceID,
                ]), text: "Enrolled \(offer.usernames.joined().printable()) at \(app.issuer).")
        } catch let error as UAFError where error.code == .noSuitableAuthenticator {
            throw CommandFailure("this account is enrolled here already, or the server accepts no software PIN key")
        }
    }
}

extension PhoneOffer {
    fileprivate var summary: String {
        guard kind == .signIn else { return text ?? "Enrol this device" }
        return "Sign in \(browser ?? "a browser") at \(address ?? "an unknown address")"
    }

    fileprivate var facts: JSON.Object {
        JSON.Object([
            "id": id, "type": kind.rawValue, "usernames": usernames, "asker": asker, "text": text,
            "fields": fields.unlessEmpty, "browser": browser,
            "address": address, "authorization_details": authorizationDetails.unlessEmpty,
            "expires_at": expiresAt?.unixSeconds,
        ])
    }
}
