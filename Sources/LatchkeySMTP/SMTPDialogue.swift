import LatchkeyCoding
import LatchkeySupport

/// Follows what is said in one SMTP transaction, to tell trouble with one mail from trouble with all.
///
/// It keeps only the codes of a reply. Its text may quote the recipient, the password or the link.
struct SMTPDialogue {
    private enum Step: String {
        case connection = "the connection"
        case encryption = "STARTTLS"
        case signIn = "the username or password"
        case sender = "the sender"
        case recipient = "the recipient"
        case message = "the message"
    }

    private struct Refusal {
        let step: Step
        let code: Int
        /// RFC 3463's, such as 5.1.1.
        let status: String?
    }

    private static let steps: [String: Step] = [
        "STARTTLS": .encryption, "AUTH": .signIn, "MAIL": .sender, "RCPT": .recipient, "DATA": .message,
    ]
    /// The service is closing, and it wants TLS or a sign-in first. These can answer any command.
    private static let codesOfAnOutage = [421, 530]

    private var step = Step.connection
    private var refusal: Refusal?
    private var hasQuit = false
    /// Whether the server has offered RFC 6531.
    private(set) var takesUTF8 = false

    mutating func sent(_ line: String) {
        let verb = line.trimmed.split(atByte: " ").first ?? ""
        hasQuit = verb == "QUIT"
        guard !hasQuit else { return }
        step = Self.steps[verb] ?? step
        refusal = nil
    }

    mutating func received(_ line: String) {
        if line.hasPrefix("250"), String(line.dropFirst(4)).trimmed.asciiLowercased == "smtputf8" { takesUTF8 = true }
        guard !hasQuit, let code = Int(line.prefix(3)), code >= 400 else { return }
        let word = String(line.dropFirst(4)).trimmed.split(atByte: " ").first ?? ""
        let numbers = word.split(atByte: ".")
        let isStatus = numbers.count == 3 && word.utf8.count <= 9 && numbers.allSatisfy { UInt16($0) != nil }
        refusal = Refusal(step: step, code: code, status: isStatus ? word : nil)
    }

    /// For a transaction that has failed. `cause` is given if the server has refused nothing.
    func result(otherwise cause: String) -> DeliveryResult {
        guard let refusal else { return .unavailable(cause) }
        let codes = String(refusal.code) + (refusal.status.map { " " + $0 } ?? "")
        let reason = "the mail server refused \(refusal.step.rawValue): \(codes)"
        guard [.recipient, .message].contains(refusal.step), !Self.codesOfAnOutage.contains(refusal.code) else {
            return .unavailable(reason)
        }
        // 5.7.x is the server's policy, such as "relaying denied". Its operator may mend that, so the mail is kept.
        let mayPass = refusal.code < 500 || refusal.status?.hasPrefix("5.7.") == true
        return mayPass ? .failed(reason) : .refused(reason)
    }
}
