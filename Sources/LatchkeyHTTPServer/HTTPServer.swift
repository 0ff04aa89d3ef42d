import CMicroHTTPD
import Dispatch

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Serves a `RequestHandler` with libmicrohttpd. A connection is suspended while its handler runs as a task.
package final class HTTPServer: Sendable {
    package struct TLS: Sendable {
        let certificatePEM: String
        let keyPEM: String

        package init(certificatePEM: String, keyPEM: String) {
            self.certificatePEM = certificatePEM
            self.keyPEM = keyPEM
        }
    }

    package struct StartFailure: Error, CustomStringConvertible {
        package let description: String
    }

    private struct State {
        var daemon: OpaquePointer?
        /// libmicrohttpd reads these for as long as it runs.
        var tlsText: [UnsafeMutablePointer<CChar>?] = []
        var isStopping = false
    }

    package static let maximumBodyBytes = 256 << 10
    /// A body that is too large is read to its end up to here, since closing early could hide the 413 from its sender.
    private static let maximumDrainedBytes = 16 << 20
    private static let maximumHeaderBytes = 64 << 10
    private static let maximumConnections: UInt32 = 10_000
    private static let idleSeconds: UInt32 = 30
    private static let tlsPriorities =
        "SECURE128:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-DHE-RSA:-AES-128-CBC:-AES-256-CBC:%SERVER_PRECEDENCE"

    private let handler: any RequestHandler
    private let state = Locked(State())
    private let runningHandlers = DispatchGroup()
    private let unsentReplies = DispatchGroup()

    /// Serves until `stop()`, which must be called before this object is released.
    package init(socket: ListeningSocket, tls: TLS?, handler: any RequestHandler) throws {
        self.handler = handler
        let tlsText = [tls?.certificatePEM, tls?.keyPEM].map { $0.flatMap { strdup($0) } }
        let daemon = latchkey_start_daemon(
            socket.descriptor, Unmanaged.passUnretained(self).toOpaque(), onData, onStart, onEnd,
            Self.maximumConnections, Self.idleSeconds, Self.maximumHeaderBytes, tlsText[0], tlsText[1],
            Self.tlsPriorities)
        state.withLock { $0 = State(daemon: daemon, tlsText: tlsText) }
        guard daemon != nil else {
            throw StartFailure(
                description: tls == nil
                    ? "cannot start the HTTP server"
                    : "cannot use the TLS certificate and key: both must be PEM, the key unencrypted and the certificate's own"
            )
        }
    }

    deinit {
        state.withLock { for text in $0.tlsText { free(text) } }
    }

    /// Refuses new work, lets the requests in hand finish and gives their replies a few seconds to leave.
    package func stop() async {
        await withCheckedContinuation { continuation in
            DispatchQueue(label: "latchkey.http.stop").async { [self] in
                let daemon = state.withLock { state in
                    defer { state.daemon = nil }
                    state.isStopping = true
                    return state.daemon
                }
                if let daemon {
                    let listener = MHD_quiesce_daemon(daemon)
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

    fileprivate func begin(_ exchange: Exchange) -> MHD_Result {
        exchange.hasHeaders = true
        let announced = exchange.header("Content-Length").map { Int($0) ?? .max } ?? 0
        let limit = exchange.header("Expect") == nil ? Self.maximumDrainedBytes : Self.maximumBodyBytes
        return announced > limit ? exchange.send(Self.tooLarge) : .YES
    }

    fileprivate func receive(_ chunk: UnsafeRawBufferPointer, for exchange: Exchange) -> MHD_Result {
        exchange.receivedByteCount += chunk.count
        if exchange.receivedByteCount <= Self.maximumBodyBytes { exchange.body += chunk }
        return exchange.receivedByteCount <= Self.maximumDrainedBytes ? .YES : .NO
    }

    /// Called when the request is whole, and again when its handler has resumed the connection.
    fileprivate func answer(_ exchange: Exchange, method: String) -> MHD_Result {
        if let response = exchange.response { return exchange.send(response) }
        guard exchange.receivedByteCount <= Self.maximumBodyBytes else { return exchange.send(Self.tooLarge) }
        let isAccepted = state.withLock { state in
            if !state.isStopping { runningHandlers.enter() }
            return !state.isStopping
        }
        guard isAccepted else { return exchange.send(Self.stopping) }
        unsentReplies.enter()
        let request = exchange.request(method: method)
        MHD_suspend_connection(exchange.connection)
        Task {
            exchange.response = await handler.respond(to: request)
            MHD_resume_connection(exchange.connection)
            runningHandlers.leave()
        }
        return .YES
    }

    fileprivate func end(_ exchange: Exchange) {
        if exchange.response != nil { unsentReplies.leave() }
    }

    private static let tooLarge = error(413, "invalid_request", "the body is over \(maximumBodyBytes) bytes")
    private static let stopping = error(503, "temporarily_unavailable", "the server is stopping; try again")

    private static func error(_ status: Int, _ code: String, _ description: String) -> HTTPResponse {
        var response = HTTPResponse.json(
            JSON.Object(["error": code, "error_description": description]), status: status)
        response.headers["Connection"] = "close"
        response.headers["Cache-Control"] = "no-store"
        return response
    }
}

/// The only callback that sees the request's target before it is unescaped. What it returns is the request's context.
private func onStart(_: UnsafeMutableRawPointer?, target: UnsafePointer<CChar>?, connection: OpaquePointer?)
    -> UnsafeMutableRawPointer?
{
    guard let target, let connection else { return nil }
    return Unmanaged.passRetained(Exchange(connection: connection, target: String(cString: target))).toOpaque()
}

private let onData: MHD_AccessHandlerCallback = { server, _, _, method, _, chunk, chunkSize, context in
    guard let server, let method, let chunkSize, let context = context?.pointee else { return .NO }
    let owner = Unmanaged<HTTPServer>.fromOpaque(server).takeUnretainedValue()
    let exchange = Unmanaged<Exchange>.fromOpaque(context).takeUnretainedValue()
    guard exchange.hasHeaders else { return owner.begin(exchange) }
    guard chunkSize.pointee > 0 else { return owner.answer(exchange, method: String(cString: method)) }
    defer { chunkSize.pointee = 0 }
    return owner.receive(UnsafeRawBufferPointer(start: chunk, count: chunkSize.pointee), for: exchange)
}

private let onEnd: MHD_RequestCompletedCallback = { server, _, context, _ in
    guard let server, let exchange = context?.pointee else { return }
    context?.pointee = nil
    Unmanaged<HTTPServer>.fromOpaque(server).takeUnretainedValue().end(
        Unmanaged.fromOpaque(exchange).takeRetainedValue())
}
