/// Another party's public keys: written into the settings as `jwks`, or fetched from `jwks_uri`.
enum KeySource: Sendable {
    case listed(JWKSet)
    case published(url: String)

    init?(reader: SettingsReader) throws {
        let listed = try reader.optional("jwks", .object).map { json in
            try reader.checking("jwks") { try JWKSet(json: json) }
        }
        let url = try reader.parsed("jwks_uri") { text in
            guard try URI(text).isSecure else { throw MalformedInput("it must be https, unless its host is localhost") }
            return text
        }
        switch (listed, url) {
        case (nil, nil): return nil
        case (nil, let url?): self = .published(url: url)
        case (let keys?, nil) where !keys.entries.isEmpty: self = .listed(keys)
        case (_, nil): throw reader.error("jwks", "has no usable public signature key; leave out private members")
        default: throw reader.error("jwks", "cannot be set beside jwks_uri; remove one")
        }
    }
}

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
