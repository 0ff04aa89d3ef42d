import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeySupport

/// Checks JWTs against key sources, with one cache for each URL.
final class ForeignKeys: Sendable {
    private let transport: any HTTPTransport
    private let clock: any WallClock
    private let log: Log
    private let caches = Locked<[String: RemoteKeySet]>([:])

    init(transport: any HTTPTransport, clock: any WallClock, log: Log) {
        self.transport = transport
        self.clock = clock
        self.log = log
    }

    /// Nil when none of the keys signed it.
    func claims(of jwt: UnverifiedJWT, from source: KeySource) async throws -> JSON.Object? {
        switch source {
        case .listed(let keys):
            return jwt.claims(signedByOneOf: keys)
        case .published(let url):
            let cache = caches.withLock { caches in
                let cache = caches[url] ?? RemoteKeySet(url: url, transport: transport, clock: clock)
                caches[url] = cache
                return cache
            }
            do {
                return try await cache.claims(of: jwt)
            } catch {
                log.warning("cannot fetch keys", ["url": url, "cause": "\(error)"])
                throw Refusal.unavailable("the signer's keys could not be fetched; try again")
            }
        }
    }
}
