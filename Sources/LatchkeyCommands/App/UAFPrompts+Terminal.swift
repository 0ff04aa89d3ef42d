import LatchkeyCoding
import LatchkeyKit
import LatchkeyUAF

extension UAFPrompts {
    /// `LATCHKEY_PIN` answers for the present PIN, and for a new one unless `newPINVariable` names another variable.
    init(terminal invocation: Invocation, newPINVariable: String = "LATCHKEY_PIN") {
        self.init()
        secret = { request in
            let complaint = request.problem.map { Self.words(for: $0, attemptsLeft: request.attemptsLeft) }
            if request.problem == .mustChange, invocation.environment["LATCHKEY_PIN"] != nil {
                throw UAFError(
                    .authenticatorAccessDenied, "the PIN must be changed first: run 'latchkey app change-pin'")
            }
            let variable = request.isNew ? newPINVariable : "LATCHKEY_PIN"
            if let given = invocation.environment[variable] {
                // Giving it again would use up every try.
                if let complaint { throw UAFError(.authenticatorAccessDenied, "\(complaint). Correct \(variable)") }
                return given
            }
            if let complaint { Terminal.note("Not taken: \(complaint).") }
            let owner = request.username.map { " for " + $0.printable() } ?? ""
            let question = (request.isNew ? "Choose a PIN" : "PIN") + owner + ": "
            guard let typed = Terminal.askSecret(question), !typed.isEmpty else { return nil }
            guard !request.isNew || Terminal.askSecret("The same again: ") == typed else {
                throw UAFError(.userCancelled, "the two PINs differ")
            }
            return typed
        }
        chooseAccount = { names in
            Terminal.note("Accounts on this phone: " + names.map { $0.printable() }.joined(separator: ", "))
            return Terminal.ask("Which one (or pass --user)? ")?.trimmed
        }
    }

    private static func words(for problem: SecretProblem, attemptsLeft: Int?) -> String {
        switch problem {
        case .wrong: "the PIN is wrong; tries left: \(attemptsLeft ?? 0)"
        case .tooSimple: "the PIN is too easy to guess; avoid runs and repeats"
        case .mustChange: "choose another PIN than the present one"
        default: "a PIN must be \(SecretPolicy.pin.minimumLength) to \(SecretPolicy.pin.maximumLength) digits"
        }
    }
}
