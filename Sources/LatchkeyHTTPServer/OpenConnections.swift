import CMicroHTTPD
import LatchkeyCoding
import LatchkeyCore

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
        var isIdle = false
    }

    private final class Client {
        let address: String
        let network: String
        /// Nil while the server is the one being waited for.
        var wait: Wait?

        init(address: String, network: String, wait: Wait) {
            self.address = address
            self.network = network
            self.wait = wait
        }
    }

    private struct State {
        var clients: [Int32: Client] = [:]
        var droppedCount = 0
    }

    private let limit: Int
    private let handler: any RequestHandler
    private let state = Locked(State())

    init(limit: Int, reportingTo handler: any RequestHandler) {
        self.limit = limit
        self.handler = handler
    }

    var counts: (open: Int, dropped: Int) { state.withLock { ($0.clients.count, $0.droppedCount) } }

    func opened(_ socket: Int32, from address: String, usesTLS: Bool, allowing allowed: Duration) {
        let network = handler.accept(peerAddress: address, usesTLS: usesTLS)
        state.withLock { state in
            guard let network else { return Self.drop([socket], from: &state) }
            if state.clients.count >= limit { makeRoom(in: &state) }
            state.clients[socket] = Client(address: address, network: network, wait: Wait(allowed: allowed))
        }
    }

    func closed(_ socket: Int32) {
        state.withLock { $0.clients[socket] = nil }
    }

    func address(of socket: Int32) -> String? {
        state.withLock { $0.clients[socket]?.address }
    }

    /// Gives the client this long for its next step. Nil stops the clock.
    func allow(_ allowed: Duration?, on socket: Int32) {
        set(allowed.map { Wait(allowed: $0) }, on: socket)
    }

    /// Gives the client this long to begin another request.
    func allowIdle(_ allowed: Duration, on socket: Int32) {
        set(Wait(allowed: allowed, isIdle: true), on: socket)
    }

    func dropOverdue() {
        let now = ContinuousClock.now
        state.withLock { state in
            let overdue = state.clients.filter { _, client in client.wait.map { now - $0.since > $0.allowed } ?? false }
            // Most connections end by being idle, which is nobody's fault.
            for client in overdue.values where client.wait?.isIdle == false {
                handler.reached(.requestTime, peerAddress: client.address)
            }
            Self.drop(Array(overdue.keys), from: &state)
        }
    }

    private func set(_ wait: Wait?, on socket: Int32) {
        state.withLock { $0.clients[socket]?.wait = wait }
    }

    /// The network that keeps the server waiting on most connections loses its oldest, so holding them blocks nobody.
    private func makeRoom(in state: inout State) {
        let waiting = state.clients.compactMap { socket, client in
            client.wait.map { (socket: socket, client: client, since: $0.since) }
        }
        let counts = waiting.reduce(into: [String: Int]()) { $0[$1.client.network, default: 0] += 1 }
        let ranked = waiting.map { (held: counts[$0.client.network, default: 0], connection: $0) }
            .sorted { $0.held == $1.held ? $0.connection.since < $1.connection.since : $0.held > $1.held }
        let chosen = ranked.prefix(limit / 32 + 1).map(\.connection)
        handler.reached(.connections, peerAddress: chosen.first?.client.address ?? "")
        Self.drop(chosen.map(\.socket), from: &state)
    }

    private static func drop(_ sockets: [Int32], from state: inout State) {
        for socket in sockets {
            shutdown(socket, Int32(SHUT_RDWR))
            state.clients[socket] = nil
        }
        state.droppedCount += sockets.count
    }
}
