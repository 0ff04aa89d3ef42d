import LatchkeyCore
import LatchkeyKit

/// What to do about a failure that many commands share. The SDK and the server cannot say it, since they know no command.
enum NextStep {
    /// Nil where the error's own words are enough.
    static func after(_ error: any Error) -> String? {
        switch error {
        case let error as TransportError where [.unreachable, .timedOut].contains(error.code):
            "Is the server running there? Start it, as with 'latchkey serve', or correct the issuer"
        case let error as LatchkeyError where error.code == .httpError || error.status == 404:
            checkIssuer
        case let refusal as AdminClient.Refusal:
            after(refusalCode: refusal.code)
        default:
            nil
        }
    }

    private static let checkIssuer = "Check the issuer's port and path, and which program answers there"

    private static func after(refusalCode code: String?) -> String? {
        switch code {
        case .none:
            checkIssuer
        case .some("invalid_token"):
            "Run this in the folder of the server that is running, or correct LATCHKEY_ADMIN_TOKEN"
        case .some("username_taken"):
            "Choose another name, or go on with the user that 'latchkey user list' shows"
        default:
            nil
        }
    }
}
