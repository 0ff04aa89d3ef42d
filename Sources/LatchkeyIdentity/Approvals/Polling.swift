import LatchkeyStore

/// Why a client that polls for a user's answer gets no tokens, or none yet.
package enum PollError: Error {
    case pending
    case tooEarly
    case denied
    case expired
}

/// The one rule for how often a client may ask whether a user has answered (RFC 8628 section 3.5, and CIBA).
enum Polling {
    static func isTooEarly(lastPoll: Int64?, interval: Int64, at now: Int64) -> Bool {
        guard let lastPoll else { return false }
        // Times are whole seconds, so a punctual client can seem one second early.
        return now - lastPoll < interval - 1
    }

    /// The answer while the user has given none. The time of the poll is to be stored with it.
    static func stillWaiting(isTooEarly: Bool) -> AfterCommit {
        AfterCommit(isTooEarly ? PollError.tooEarly : PollError.pending)
    }
}
