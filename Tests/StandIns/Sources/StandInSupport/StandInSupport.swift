@_exported import Foundation
import LatchkeyCoding

// Each stand-in declares only what the adapters call, with the signatures that Apple publishes. Whatever is `package`
// is not Apple's: it is how a test steers the stand-in.

/// Tells a test about each call that a stand-in receives. One task may wait at a time.
package final class Calls<Call>: Sendable {
    private struct Box: @unchecked Sendable { let call: Call }

    private let channel = AsyncStream.makeStream(of: Box.self)

    package init() {}

    package func record(_ call: Call) { channel.continuation.yield(Box(call: call)) }

    package func next(isolation: isolated (any Actor)? = #isolation) async throws -> Call {
        for await box in channel.stream { return box.call }
        throw CancellationError()
    }
}
