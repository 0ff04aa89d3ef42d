import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// An issuer's keys, found through its discovery document at first use.
final class IssuerKeys: Sendable {
    struct Unavailable: Error, CustomStringConvertible {
        let description: String
    }

    private static let retrySeconds: Int64 = 5

    private let issuer: String
    private let transport: any HTTPTransport
    private let clock: any WallClock
    private let state = Locked<(keys: RemoteKeySet?, failedAt: Int64?)>((nil, nil))
    private let discovery = TaskLocks()

    init(issuer: String, transport: any HTTPTransport, clock: any WallClock) {
        self.issuer = issuer
        self.transport = transport
        self.clock = clock
    }

    /// Nil when none of the issuer's keys signed it. Throws only `Unavailable`.
    func claims(of jwt: UnverifiedJWT) async throws -> JSON.Object? {
        do {
            if let keys = state.withLock({ $0.keys }) { return try await keys.claims(of: jwt) }
            return try await discovery.withLock(issuer, discover).claims(of: jwt)
        } catch {
            throw Unavailable(description: "the issuer's keys could not be had: \(error)")
        }
    }

    @Sendable private func discover() async throws -> RemoteKeySet {
        let (known, failedAt) = state.withLock { $0 }
        if let known { return known }
        if let failedAt, abs(clock.now.unixSeconds - failedAt) < Self.retrySeconds {
            throw MalformedInput("discovery failed a moment ago")
        }
        defer { state.withLock { $0.failedAt = $0.keys == nil ? clock.now.unixSeconds : nil } }
        guard try URI(issuer).isSecure else { throw MalformedInput("the issuer must be https or loopback") }
        let base = issuer.hasSuffix("/") ? String(issuer.dropLast()) : issuer
        let reply = try await transport.send(HTTPRequest(url: base + "/.well-known/openid-configuration"))
        guard reply.status == 200 else { throw MalformedInput("discovery answered with status \(reply.status)") }
        let metadata = try JSON.Object(parsing: reply.body)
        let location = try metadata.require("jwks_uri", .string)
        guard try metadata.require("issuer", .string).isSameBytes(as: issuer), try URI(location).isSecure else {
            throw MalformedInput("discovery names another issuer, or keys that are not behind https")
        }
        let keys = RemoteKeySet(url: location, transport: transport, clock: clock)
        state.withLock { $0.keys = keys }
        return keys
    }
}
