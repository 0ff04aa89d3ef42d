import LatchkeyCoding
import LatchkeyCore
import LatchkeyUAF

extension PhoneChannel: PINServer {
    private static let sendsOfOneAttempt = 3

    func judge(_ attempt: PINAttempt) async throws -> PINJudgement {
        // The app may have made other keys through the UAF API, and those are not this device's.
        guard try await state.record().keyIDs.contains(attempt.key.keyID) else { return .unknownKey }
        do {
            return try await judgement(in: sendUntilAnswered(attempt))
        } catch let error as LatchkeyError where error.serverReason == "pin_locked" {
            return .wrong(attemptsLeft: 0)
        } catch let error as LatchkeyError where error.isAboutDeviceKey || error.refusesDeviceKey {
            return .unknownKey
        } catch let error where !(error is CancellationError) {
            var failure = UAFError(.unknown, "the server has not judged the PIN: \(error)")
            failure.serverFailure = error
            throw failure
        }
    }

    /// The same attempt costs no second try, where a PIN that is typed again would.
    private func sendUntilAnswered(_ attempt: PINAttempt) async throws -> HTTPResponse {
        try await repeating(
            atMost: Self.sendsOfOneAttempt, after: { [.unreachable, .timedOut].contains($0.code) },
            orAfter: { $0.status >= 500 }, { try await send(.pin, about: nil, attempt.object) })
    }

    private func judgement(in reply: HTTPResponse) throws -> PINJudgement {
        let members = reply.members
        switch (members?["error"]?.string, members?["reason"]?.string) {
        case ("wrong_pin", _):
            return .wrong(attemptsLeft: max(0, Int(clamping: members?["attempts_left"]?.integer ?? 0)))
        case ("not_found", "unknown_key"):
            return .unknownKey
        case ("pin_not_set", _):
            throw LatchkeyError(.enrolmentRequired, "the server has lost this key's PIN, as after a restore", in: reply)
        default:
            // A success that is not this route's own, such as a portal's page, is no verdict.
            _ = try reply.read("the verdict on the PIN") { try $0.require("attempts_left", .integer) }
            return .right
        }
    }
}

extension UAFError {
    /// Runs `body`, and throws what the server or the network did as itself.
    static func unwrapping<Value>(_ body: () async throws -> Value) async throws -> Value {
        do {
            return try await body()
        } catch let error as UAFError {
            throw error.serverFailure ?? error
        }
    }
}
