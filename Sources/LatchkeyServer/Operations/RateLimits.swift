/// A rate that one party may keep up, and how far it may run ahead of that.
struct Rate: Sendable {
    let perSecond: Int64
    let burst: Int64
}

struct TokenBucket {
    private var tokens = Int64.max
    private var time: Int64 = 0

    mutating func take(_ rate: Rate, at now: Int64) -> Bool {
        let earned = min(max(0, now - time), rate.burst) * rate.perSecond
        tokens = min(rate.burst, min(tokens, rate.burst) + earned)
        // Following a clock that is set back keeps an empty bucket from staying empty until the old time comes again.
        if now > time || now < time - 60 { time = now }
        guard tokens > 0 else { return false }
        tokens -= 1
        return true
    }
}

/// One token bucket for each party, in bounded memory.
///
/// When it is full it forgets the parties that have been quiet longest. It never refuses a newcomer, and no two parties
/// share a bucket, so filling it harms nobody.
final class RateLimiter: Sendable {
    private let rate: Rate
    private let capacity: Int
    private let buckets = Locked<(recent: [String: TokenBucket], older: [String: TokenBucket])>(([:], [:]))

    init(_ rate: Rate, capacity: Int = 24_000) {
        self.rate = rate
        self.capacity = capacity
    }

    var partyCount: Int { buckets.withLock { $0.recent.count + $0.older.count } }

    func count(_ party: String, at now: Int64) throws {
        let isAllowed = buckets.withLock { buckets in
            var bucket = buckets.recent[party] ?? buckets.older.removeValue(forKey: party) ?? TokenBucket()
            let isAllowed = bucket.take(rate, at: now)
            buckets.recent[party] = bucket
            if buckets.recent.count >= capacity / 2 { buckets = ([:], buckets.recent) }
            return isAllowed
        }
        guard isAllowed else { throw Refusal.rateLimited(retryAfter: 1) }
    }
}

/// One node's limits by address and by account.
struct RateLimits: Sendable {
    /// Each has a budget of its own, so that a stolen token cannot use up its owner's sign-ins.
    enum Activity: String {
        case signIn, refresh, accountChange
    }

    private let addresses: RateLimiter
    fileprivate let accounts: RateLimiter
    private let exempt: [AddressRange]

    init(_ settings: RateLimitSettings) {
        addresses = RateLimiter(settings.address)
        accounts = RateLimiter(settings.account)
        exempt = settings.exempt
    }

    func countAddress(of request: Request) throws {
        if let network = network(of: request.address) { try addresses.count(network, at: request.now) }
    }

    /// Nil for an exempt address. IPv6 counts by its /64, since one party has all of that.
    fileprivate func network(of text: String) -> String? {
        guard let address = IPAddress(text) else { return text }
        return exempt.contains { $0.contains(address) } ? nil : address.network
    }
}

extension Request {
    /// What every limit by address counts this request under. Nil when rates are not limited, or the address is exempt.
    var limitedNetwork: String? { limits?.network(of: address) }

    /// Throws 429 when the account is past its rate. `party` is a user's or a grant's ID.
    ///
    /// Call it only once the request has proved that it speaks for that party, or a stranger could spend their budget.
    func count(_ activity: RateLimits.Activity, of party: String) throws {
        // A write that clashes is run again, and must not be charged again.
        let charge = activity.rawValue + " " + party
        guard let limits, !charges.withLock({ $0.contains(charge) }) else { return }
        try limits.accounts.count(charge, at: now)
        charges.withLock { $0.append(charge) }
    }
}

extension Transaction {
    /// Throws 429 when the limit has been reached.
    func requireRoom(under limit: AttemptLimit, at now: Int64) throws {
        if let wait = try wait(for: limit, at: now) { throw Refusal.rateLimited(retryAfter: wait) }
    }

    /// Counts an attempt, or throws 429 when the limit has been reached.
    func takeAttempt(under limit: AttemptLimit, at now: Int64) throws {
        try requireRoom(under: limit, at: now)
        try countAttempt(against: limit, at: now)
    }
}
