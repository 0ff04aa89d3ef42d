/// Carries whole messages to a key, over either framing. One call at a time.
protocol CTAPChannel: Sendable {
    var speaksU2F: Bool { get }

    /// Sends a command byte and its CBOR; returns a status byte and its CBOR. Throws `unsupported` for a U2F key.
    func send(ctap request: [UInt8], within limit: Duration, progress: KeepAlive.Handler) async throws -> [UInt8]
    func send(u2f command: APDU) async throws -> APDU.Reply
    /// Throws if an idle key has gone.
    func checkPresence() async throws
}

/// What a key says while it works.
package enum KeepAlive {
    typealias Handler = @Sendable (_ needsTouch: Bool) async -> Void

    package static let touchNeeded: UInt8 = 2
}
