import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Another party's JWK Set: fetched when needed, cached, and fetched again when the party rotates its keys.
package final class RemoteKeySet: Sendable {
    /// How long a key that its owner has withdrawn may still be believed.
    private static let maximumAge: TimeInterval = 600
    /// Anyone can make up a token, so neither unknown keys nor failures cause fetches more often than this.
    private static let pause: TimeInterval = 10

    private struct State {
        var cached: (keys: JWKSet, time: Date)?
        var failure: (error: any Error, time: Date)?
        var lastRefetch: Date?
        var fetchCount = 0
    }

    private let url: String
    private let transport: any HTTPTransport
    private let clock: any WallClock
    private let state = Locked(State())
    private let locks = TaskLocks()

    package init(url: String, transport: any HTTPTransport, clock: any WallClock) {
        self.url = url
        self.transport = transport
        self.clock = clock
    }

    /// The claims, or nil when no key of the set signed them. Throws when the keys could not be had.
    package func claims(of jwt: UnverifiedJWT) async throws -> JSON.Object? {
        let seen = state.withLock { $0 }
        if let claims = freshKeys(in: seen).flatMap(jwt.claims(signedByOneOf:)) { return claims }
        let keys = try await locks.withLock(url) { try await self.keys(newerThanFetch: seen.fetchCount) }
        return jwt.claims(signedByOneOf: keys)
    }

    private func keys(newerThanFetch count: Int) async throws -> JWKSet {
        let current = state.withLock { $0 }
        if let failure = current.failure, isWithin(Self.pause, of: failure.time) { throw failure.error }
        if let keys = freshKeys(in: current) {
            if current.fetchCount != count || isWithin(Self.pause, of: current.lastRefetch) { return keys }
            state.withLock { $0.lastRefetch = clock.now }
        }
        do {
            let keys = try await fetch()
            state.withLock { ($0.cached, $0.failure, $0.fetchCount) = ((keys, clock.now), nil, $0.fetchCount + 1) }
            return keys
        } catch {
            if !(error is CancellationError) { state.withLock { $0.failure = (error, clock.now) } }
            throw error
        }
    }

    private func fetch() async throws -> JWKSet {
        guard try URI(url).isSecure else { throw TransportError(.insecure, "a key set's URL must be https") }
        let response = try await transport.send(HTTPRequest(url: url))
        guard response.status == 200 else {
            throw MalformedInput("the key set's URL answered with status \(response.status)")
        }
        return try JWKSet(json: JSON.Object(parsing: response.body))
    }

    private func freshKeys(in state: State) -> JWKSet? {
        isWithin(Self.maximumAge, of: state.cached?.time) ? state.cached?.keys : nil
    }

    /// A clock that was set back ends the interval, so that it cannot last for ever.
    private func isWithin(_ interval: TimeInterval, of start: Date?) -> Bool {
        start.map { (0..<interval).contains(clock.now.timeIntervalSince($0)) } ?? false
    }
}
