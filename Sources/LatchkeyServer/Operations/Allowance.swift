/// A token bucket. It caps the rate of some write, and with that write's lifetime, the room that it can take.
final class Allowance: Sendable {
    private let perSecond: Int64
    private let burst: Int64
    private let state: Locked<(tokens: Int64, time: Int64)>

    init(perSecond: Int64, burst: Int64) {
        self.perSecond = perSecond
        self.burst = burst
        state = Locked((burst, 0))
    }

    func take(at now: Int64) -> Bool {
        state.withLock { state in
            state.tokens = min(burst, state.tokens + min(max(0, now - state.time), burst) * perSecond)
            state.time = max(state.time, now)
            guard state.tokens > 0 else { return false }
            state.tokens -= 1
            return true
        }
    }
}

/// What strangers may make one node write. They are separate, so that a flood of one kind starves no other.
struct StrangerAllowances: Sendable {
    let failureRecords = Allowance(perSecond: 5, burst: 1000)
    let proofRecords = Allowance(perSecond: 200, burst: 2000)
    let deviceCodes = Allowance(perSecond: 20, burst: 500)
    let recoveryGuesses = Allowance(perSecond: 50, burst: 1000)
}
