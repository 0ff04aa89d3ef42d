import CGnuTLS
import CMicroHTTPD
import Dispatch
import LatchkeyCoding
import LatchkeyCore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Serves a `RequestHandler` with libmicrohttpd. A connection is suspended while its handler runs as a task.
package final class HTTPServer: Sendable {
    package struct Statistics: Sendable {
        package let connections: Int
        package let dropped: Int
    }

    package struct StartFailure: Error, CustomStringConvertible {
        package let description: String
    }

    private struct State {
        var daemon: OpaquePointer?
        /// The last is the one in use. Open connections may still need the others.
        var identities: [TLSIdentity] = []
        var watchdog: (any DispatchSourceTimer)?
        var isStopping = false
    }

    /// libmicrohttpd clears this much memory for every request.
    private static let maximumHeaderBytes = 32 << 10
    /// A refused request with a body up to this size is read to its end, so that its connection can be used again.
    private static let skippedBodyBytes = 16 << 10
    private static let tlsPriorities =
        "SECURE128:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-DHE-RSA:-AES-128-CBC:-AES-256-CBC:%SERVER_PRECEDENCE"

    private let handler: any RequestHandler
    private let limits: HTTPLimits
    private let connections: OpenConnections
    private let waiting = WaitingRequests()
    private let lingering = LingeringSockets()
    private let state = Locked(State())
    private let runningHandlers = DispatchGroup()
    private let unsentReplies = DispatchGroup()

    /// Serves until `stop()`, which must be called before this object is released.
    package init(socket: ListeningSocket, tls: TLSIdentity?, limits: HTTPLimits, handler: any RequestHandler) throws {
        self.handler = handler
        self.limits = limits
        connections = OpenConnections(limit: limits.connections, reportingTo: handler)
        if let tls { use(tls) }
        let daemon = latchkey_start_daemon(
            socket.descriptor, Unmanaged.passUnretained(self).toOpaque(), Callbacks.onData, Callbacks.onStart,
            Callbacks.onEnd, Callbacks.onConnection, UInt32(clamping: limits.sockets), Self.maximumHeaderBytes,
            tls?.certificateText, tls?.keyText, Self.tlsPriorities)
        guard daemon != nil else { throw StartFailure(description: "cannot start the HTTP server") }
        let watchdog = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "latchkey.http.watchdog"))
        watchdog.setEventHandler { [connections, waiting] in
            connections.dropOverdue()
            waiting.endAbandoned()
        }
        watchdog.schedule(deadline: .now() + 1, repeating: 1)
        watchdog.resume()
        state.withLock { ($0.daemon, $0.watchdog) = (daemon, watchdog) }
    }

    package var statistics: Statistics {
        let (open, dropped) = connections.counts
        return Statistics(connections: open, dropped: dropped)
    }

    /// New connections get this certificate. Open ones go on undisturbed.
    package func use(_ identity: TLSIdentity) {
        state.withLock { state in
            if state.identities.last?.certificatePEM != identity.certificatePEM { state.identities.append(identity) }
        }
    }

    /// Refuses new work, ends all waiting, lets the requests in hand finish and gives their replies a few seconds to leave.
    package func stop() async {
        await withCheckedContinuation { continuation in
            DispatchQueue(label: "latchkey.http.stop").async { [self] in
                let daemon = state.withLock { state in
                    defer { state.daemon = nil }
                    state.isStopping = true
                    state.watchdog?.cancel()
                    return state.daemon
                }
                if let daemon {
                    let listener = MHD_quiesce_daemon(daemon)
                    waiting.endAll()
                    // libmicrohttpd aborts if it is stopped while a connection is suspended.
                    runningHandlers.wait()
                    _ = unsentReplies.wait(timeout: .now() + 5)
                    MHD_stop_daemon(daemon)
                    close(listener)
                }
                continuation.resume()
            }
        }
    }

    func opened(_ connection: OpaquePointer) {
        let identity = state.withLock { $0.identities.last }
        connections.opened(
            latchkey_socket(connection), from: ListeningSocket.text(of: latchkey_peer_address(connection)),
            usesTLS: identity != nil, allowing: limits.requestTime)
        if let identity {
            latchkey_use_credentials(latchkey_tls_session(connection), identity.credentials)
        }
    }

    func closed(_ connection: OpaquePointer) {
        connections.closed(latchkey_socket(connection))
    }

    func start(target: String, on connection: OpaquePointer) -> Exchange {
        let socket = latchkey_socket(connection)
        connections.allow(limits.requestTime, on: socket)
        // A connection that has been dropped can still deliver what it had sent.
        let address = connections.address(of: socket) ?? ListeningSocket.text(of: latchkey_peer_address(connection))
        return Exchange(connection: connection, target: target, peerAddress: address)
    }

    func begin(_ exchange: Exchange, method: String) -> MHD_Result {
        let announced = exchange.header("Content-Length").map { Int($0) ?? .max } ?? 0
        let request = handler.begin(exchange.head(method: method), bodyBytes: max(0, announced))
        exchange.request = request
        let mayBeLarge = announced > Self.skippedBodyBytes || exchange.header("Transfer-Encoding") != nil
        guard mayBeLarge || exchange.header("Expect") != nil,
            var refusal = request.refuseUnread()
        else { return .YES }
        exchange.wasRefusedUnread = true
        refusal.headers["Connection"] = "close"
        return exchange.send(refusal)
    }

    /// Closes the connection of a body that has no end. The refusal cannot be sent, but is recorded.
    func cutOff(_ request: any RequestInProgress) -> MHD_Result {
        _ = request.refuseUnread()
        return .NO
    }

    /// Called when the request is whole, and again when its handler has resumed the connection.
    func answer(_ request: any RequestInProgress, in exchange: Exchange) -> MHD_Result {
        if let response = exchange.response {
            connections.allow(limits.requestTime, on: exchange.socket)
            guard response.stream == nil || exchange.takesChunks else { return exchange.send(Self.needsChunks) }
            let streamed = response.stream.map { StreamedBody($0, on: exchange.connection, of: self) }
            return exchange.send(response, streaming: streamed)
        }
        guard beginHandling() else { return exchange.send(Self.stopping) }
        unsentReplies.enter()
        connections.allow(nil, on: exchange.socket)
        MHD_suspend_connection(exchange.connection)
        let task = request.answer { [runningHandlers] response in
            exchange.response = response
            MHD_resume_connection(exchange.connection)
            runningHandlers.leave()
        }
        if request.mayWait { waiting.add(task, on: exchange.socket) }
        return .YES
    }

    /// Holds a connection until `work` is done, and then gives its client the time of a request again. False once the
    /// server is stopping.
    func suspend(_ connection: OpaquePointer, during work: @escaping @Sendable () async -> Void) -> Bool {
        guard beginHandling() else { return false }
        let socket = latchkey_socket(connection)
        nonisolated(unsafe) let suspended = connection
        connections.allow(nil, on: socket)
        MHD_suspend_connection(connection)
        Task { [self] in
            await work()
            connections.allow(limits.requestTime, on: socket)
            MHD_resume_connection(suspended)
            runningHandlers.leave()
        }
        return true
    }

    func end(_ exchange: Exchange, wasAnswered: Bool) {
        connections.allowIdle(limits.idleTime, on: exchange.socket)
        if exchange.request?.mayWait == true { waiting.remove(exchange.socket) }
        if exchange.wasRefusedUnread { lingering.keep(exchange.socket) }
        if exchange.response != nil { unsentReplies.leave() }
        // Only libmicrohttpd's own refusal answers a request that was never handed over.
        if wasAnswered, exchange.request == nil { handler.reached(.headers, peerAddress: exchange.peerAddress) }
    }

    /// False once the server is stopping.
    private func beginHandling() -> Bool {
        state.withLock { state in
            if !state.isStopping { runningHandlers.enter() }
            return !state.isStopping
        }
    }

    /// Without chunks, a stream that was broken off would look whole.
    private static let needsChunks = HTTPResponse.json(
        JSON.Object([
            "error": "invalid_request",
            "error_description": "this reply is streamed, which needs HTTP/1.1; in nginx, set proxy_http_version 1.1",
        ]), status: 505)

    private static let stopping = {
        let body = JSON.Object([
            "error": "temporarily_unavailable", "error_description": "the server is stopping; try again",
        ])
        var response = HTTPResponse.json(body, status: 503)
        response.headers["Connection"] = "close"
        response.headers["Retry-After"] = "1"
        response.headers["Cache-Control"] = "no-store"
        return response
    }()
}
