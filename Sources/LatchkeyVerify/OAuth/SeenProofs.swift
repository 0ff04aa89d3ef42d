import LatchkeyCoding

/// The DPoP proofs that one process has accepted, grouped by the minute in which they can be forgotten.
final class SeenProofs: Sendable {
    struct Full: Error {}

    /// When it is full it refuses, since forgetting early would let a replay through.
    private static let capacity = 2_000_000

    private let minutes = Locked<[Int64: Set<String>]>([:])

    func record(_ id: String, until expiry: Int64, at now: Int64) throws -> Bool {
        try minutes.withLock { minutes in
            for minute in Array(minutes.keys) where minute < now / 60 { minutes[minute] = nil }
            guard !minutes.values.contains(where: { $0.contains(id) }) else { return false }
            guard minutes.values.reduce(0, { $0 + $1.count }) < Self.capacity else { throw Full() }
            minutes[expiry / 60, default: []].insert(id)
            return true
        }
    }
}
