import CMicroHTTPD
import LatchkeyCore

/// One request and its reply.
///
/// Only libmicrohttpd's thread touches it, except while the connection is suspended, when only the handler's task does.
final class Exchange: @unchecked Sendable {
    let connection: OpaquePointer
    let socket: Int32
    let target: String
    let peerAddress: String
    /// Nil until its headers have come.
    var request: (any RequestInProgress)?
    var receivedByteCount = 0
    var takesChunks = true
    var wasRefusedUnread = false
    var response: HTTPResponse?

    init(connection: OpaquePointer, target: String, peerAddress: String) {
        self.connection = connection
        self.peerAddress = peerAddress
        self.target = target
        socket = latchkey_socket(connection)
    }

    func header(_ name: String) -> String? {
        name.withCString { MHD_lookup_connection_value(connection, .HEADER_KIND, $0) }.map(String.init(cString:))
    }

    func head(method: String) -> IncomingRequest {
        var headers: HTTPHeaders = [:]
        withUnsafeMutablePointer(to: &headers) { headers in
            let collect: MHD_KeyValueIterator = { headers, _, name, value in
                guard let name, let value else { return .YES }
                headers?.assumingMemoryBound(to: HTTPHeaders.self).pointee
                    .append(String(cString: name), String(cString: value))
                return .YES
            }
            MHD_get_connection_values(connection, .HEADER_KIND, collect, headers)
        }
        return IncomingRequest(
            method: method, target: target, headers: headers, body: [], peerAddress: peerAddress)
    }

    /// A reply that cannot be sent whole, such as one with a line break in a header, closes the connection instead.
    func send(_ response: HTTPResponse, streaming streamed: StreamedBody? = nil) -> MHD_Result {
        let reply =
            if let streamed {
                streamed.makeReply()
            } else {
                response.body.withUnsafeBytes {
                    MHD_create_response_from_buffer(
                        $0.count, UnsafeMutableRawPointer(mutating: $0.baseAddress), .RESPMEM_MUST_COPY)
                }
            }
        guard let reply else { return .NO }
        defer { MHD_destroy_response(reply) }
        for (name, value) in response.headers.fields {
            // A string that is passed as it is would be copied to the heap first.
            let result = name.withCString { name in value.withCString { MHD_add_response_header(reply, name, $0) } }
            guard result == .YES else { return .NO }
        }
        return MHD_queue_response(connection, UInt32(clamping: response.status), reply)
    }
}
