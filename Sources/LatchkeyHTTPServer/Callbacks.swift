import CMicroHTTPD

/// What libmicrohttpd calls, all on its one thread.
enum Callbacks {
    static let onConnection: MHD_NotifyConnectionCallback = { server, connection, _, event in
        guard let server = Callbacks.owner(server), let connection else { return }
        if latchkey_is_start(event) { server.opened(connection) } else { server.closed(connection) }
    }

    /// The only callback that sees the request's target before it is unescaped. It returns the request's context.
    static let onStart: LatchkeyStartCallback = { server, target, connection in
        guard let server = Callbacks.owner(server), let target, let connection else { return nil }
        return Unmanaged.passRetained(server.start(target: String(cString: target), on: connection)).toOpaque()
    }

    static let onData: MHD_AccessHandlerCallback = { server, _, _, method, version, chunk, chunkSize, context in
        guard let server = Callbacks.owner(server), let method, let chunkSize, let context = context?.pointee else {
            return .NO
        }
        let exchange = Unmanaged<Exchange>.fromOpaque(context).takeUnretainedValue()
        guard let request = exchange.request else {
            exchange.takesChunks = version.map(String.init(cString:)) != "HTTP/1.0"
            return server.begin(exchange, method: String(cString: method))
        }
        guard chunkSize.pointee > 0 else { return server.answer(request, in: exchange) }
        defer { chunkSize.pointee = 0 }
        let isWanted = request.receive(UnsafeRawBufferPointer(start: chunk, count: chunkSize.pointee))
        // libmicrohttpd can send no reply in the middle of a body, so one without a length is read up to here.
        exchange.receivedByteCount += chunkSize.pointee
        let goesOn = isWanted && exchange.receivedByteCount <= LingeringSockets.maximumDrainedBytes
        return goesOn ? .YES : server.cutOff(request)
    }

    static let onEnd: MHD_RequestCompletedCallback = { server, _, context, ending in
        guard let server = Callbacks.owner(server), let exchange = context?.pointee else { return }
        context?.pointee = nil
        server.end(Unmanaged.fromOpaque(exchange).takeRetainedValue(), wasAnswered: latchkey_was_answered(ending))
    }

    private static func owner(_ pointer: UnsafeMutableRawPointer?) -> HTTPServer? {
        pointer.map { Unmanaged<HTTPServer>.fromOpaque($0).takeUnretainedValue() }
    }
}
