import CMicroHTTPD
import LatchkeyCoding

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Ends the connections of clients that take too long, however often they send a byte.
///
/// It only shuts a socket down; libmicrohttpd notices, and closes it. A socket leaves the table before it is closed, so a
/// number that has been given out again is never hit.
final class OpenConnections: Sendable {
    private struct Wait {
        let since = ContinuousClock.now
        let allowed: Duration
    }

    private struct State {
        /// Nil while the server is the one being waited for.
        var waits: [Int32: Wait?] = [:]
        var droppedCount = 0
    }

    private let limit: Int
    private let state = Locked(State())

    init(limit: Int) {
        self.limit = limit
    }

    var counts: (open: Int, dropped: Int) { state.withLock { ($0.waits.count, $0.droppedCount) } }

    /// At the limit, those who have kept the server waiting longest make room, so that holding connections blocks nobody.
    func opened(_ socket: Int32, allowing allowed: Duration) {
        state.withLock { state in
            if state.waits.count >= limit {
                let waiting = state.waits.compactMap { socket, wait in wait.map { (socket: socket, since: $0.since) } }
                Self.drop(waiting.sorted { $0.since < $1.since }.prefix(limit / 32 + 1).map(\.socket), from: &state)
            }
            state.waits[socket] = Wait(allowed: allowed)
        }
    }

    func closed(_ socket: Int32) {
        state.withLock { _ = $0.waits.removeValue(forKey: socket) }
    }

    /// Gives the client this long for its next step. Nil stops the clock.
    func allow(_ allowed: Duration?, on socket: Int32) {
        state.withLock { state in
            if state.waits.keys.contains(socket) { state.waits[socket] = .some(allowed.map { Wait(allowed: $0) }) }
        }
    }

    func dropOverdue() {
        let now = ContinuousClock.now
        state.withLock { state in
            let overdue = state.waits.filter { _, wait in wait.map { now - $0.since > $0.allowed } ?? false }
            Self.drop(Array(overdue.keys), from: &state)
        }
    }

    private static func drop(_ sockets: [Int32], from state: inout State) {
        for socket in sockets {
            shutdown(socket, Int32(SHUT_RDWR))
            state.waits.removeValue(forKey: socket)
        }
        state.droppedCount += sockets.count
    }
}
