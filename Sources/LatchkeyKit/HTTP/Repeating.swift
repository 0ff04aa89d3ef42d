import LatchkeyCore

/// Runs `send` a second time if its connection turned out to be dead, as one often is when an app returns to the
/// foreground. URLSession does not repeat a POST by itself.
///
/// The server may have acted on the first, so `isSafe` must mean that a second does no harm. `send` makes its proofs
/// afresh, since each is good only once.
func repeatingAfterLostConnection<Value>(if isSafe: Bool, _ send: () async throws -> Value) async throws -> Value {
    try await repeating(atMost: isSafe ? 2 : 1, after: { $0.isLostConnection }, orAfter: { _ in false }, send)
}

/// Runs `send` again after a failure or a reply that settles nothing. The last of `sends` counts, whatever comes of it.
func repeating<Value>(
    atMost sends: Int, after mayPass: (TransportError) -> Bool, orAfter isUnsettled: (Value) -> Bool,
    _ send: () async throws -> Value
) async throws -> Value {
    for _ in 1..<sends {
        do {
            let reply = try await send()
            if !isUnsettled(reply) { return reply }
        } catch let error as TransportError where mayPass(error) {
            continue
        }
    }
    return try await send()
}
