import LatchkeyCoding
import LatchkeyCore
import LatchkeyKit

/// Tells on standard error why a command has failed: in a sentence, or in one line of JSON.
struct ErrorReport {
    let error: any Error

    /// What a program can match on: the code of the server or the SDK, if it was they who refused.
    var code: String {
        switch error {
        case is UsageError: "wrong_usage"
        case let failure as CommandFailure: failure.cause.map { ErrorReport(error: $0).code } ?? "failed"
        case let refusal as AdminClient.Refusal: refusal.code ?? "failed"
        case let error as LatchkeyError: error.code.rawValue
        case is TransportError: "unreachable"
        default: "failed"
        }
    }

    func show(for path: String, asJSON: Bool) {
        let advice = NextStep.after(error).map { ". " + $0 } ?? ""
        let text = String(describing: error).printable(limit: 2000) + advice
        if asJSON {
            Terminal.note(JSON.Object(["error": code, "error_description": text]).jsonText)
        } else {
            Terminal.note("\(path): \(text)" + (error is UsageError ? ". See '\(path) --help'." : ""))
        }
    }
}
