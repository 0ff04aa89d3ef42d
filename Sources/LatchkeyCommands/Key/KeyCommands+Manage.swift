import LatchkeyCoding
import LatchkeySecurityKey

extension KeyCommands {
    private static let yes = Option("yes", summary: "Do not ask first.")

    static let pin = Command(
        name: "pin",
        summary: "Set or change a security key's PIN. LATCHKEY_PIN and LATCHKEY_NEW_PIN answer the prompts.",
        options: [KeyDevice.option, .json]
    ) { invocation in
        let questions = KeyQuestions(invocation: invocation)
        let outcome = try await KeyDevice.chosen(in: invocation).withKey { key in
            let info = key.info
            guard info.options["clientPin"] != nil else { throw CommandFailure("this security key cannot have a PIN") }
            guard info.hasPIN else {
                try await key.setPIN(questions.newPIN(minimumLength: info.minimumPINLength, isFirst: true))
                return "set"
            }
            let current = try await questions.pin(attemptsLeft: key.pinAttemptsLeft())
            try await key.changePIN(
                from: current, to: questions.newPIN(minimumLength: info.minimumPINLength, isFirst: false))
            return "changed"
        }
        invocation.report(JSON.Object(["pin": outcome]), text: "The PIN is \(outcome).")
    }

    static let credentials = Command(
        name: "credentials", summary: "List the discoverable credentials on a security key, or delete one.",
        options: [KeyDevice.option, Option("delete", "ID", summary: "Delete this credential."), yes, .json]
    ) { invocation in
        let doomed = try invocation.value("delete", as: "a credential's ID in base64url", [UInt8].init(anyBase64:))
        let client = try await KeyDevice.chosen(in: invocation).client(for: invocation)
        try await client.withVerifiedKey(for: .manageCredentials) { key in
            let stored = try await key.credentials()
            guard let doomed else { return report(stored, to: invocation) }
            guard let credential = stored.first(where: { $0.id == doomed }) else {
                throw CommandFailure("the security key has no credential with that ID")
            }
            let name = "\(credential.user.name) at \(credential.rpID)".printable()
            try await KeyQuestions(invocation: invocation).confirm("Delete the credential of \(name) for good?")
            try await key.deleteCredential(id: doomed)
            invocation.report(JSON.Object(["deleted": doomed.base64URL]), text: "Deleted the credential of \(name).")
        }
    }

    static let reset = Command(
        name: "reset", summary: "Erase a security key's credentials and PIN.", options: [KeyDevice.option, yes, .json]
    ) { invocation in
        let device = try await KeyDevice.chosen(in: invocation)
        try await KeyQuestions(invocation: invocation).confirm(
            """
            This erases every credential on \(device.address.printable()), for every service, and its PIN.
            Most keys allow it only just after they are connected, so reconnect yours before you answer.
            Reset the key?
            """)
        try await device.withKey { key in
            Terminal.note("Touch your security key.")
            try await key.reset()
        }
        invocation.report(JSON.Object(["reset": true]), text: "The security key is reset.")
    }

    private static func report(_ credentials: [SecurityKey.StoredCredential], to invocation: Invocation) {
        let entries = credentials.map {
            JSON.Object([
                "id": $0.id.base64URL, "rp_id": $0.rpID, "user_id": $0.user.id.base64URL, "user_name": $0.user.name,
                "display_name": $0.user.displayName, "protection": $0.protection?.rawValue,
            ])
        }
        let rows = [["RP ID", "USER", "ID"]] + credentials.map { [$0.rpID, $0.user.name, $0.id.base64URL] }
        invocation.report(
            JSON.Object(["credentials": entries]),
            text: credentials.isEmpty ? "The security key has no discoverable credentials." : Terminal.table(rows))
    }
}
