import LatchkeyCore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A bound TCP socket. It is made here, and not by libmicrohttpd, so that a failure can name its cause.
package struct ListeningSocket: Sendable {
    let descriptor: Int32

    /// `host` is a name or an address, without brackets.
    package init(host: String, port: UInt16) throws {
        let action = "listen on \(host) port \(port)"
        var hints = addrinfo()
        hints.ai_protocol = Int32(IPPROTO_TCP)
        var found: UnsafeMutablePointer<addrinfo>?
        guard getaddrinfo(host, String(port), &hints, &found) == 0, let address = found?.pointee else {
            throw SystemFailure(action, code: EADDRNOTAVAIL)
        }
        defer { freeaddrinfo(found) }
        descriptor = socket(address.ai_family, address.ai_socktype, address.ai_protocol)
        // A restart must not have to wait for the last run's connections to time out.
        var on: Int32 = 1
        guard descriptor >= 0,
            setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, socklen_t(MemoryLayout<Int32>.size)) == 0,
            bind(descriptor, address.ai_addr, address.ai_addrlen) == 0, listen(descriptor, SOMAXCONN) == 0
        else {
            let failure = SystemFailure(action)
            close(descriptor)
            throw failure
        }
    }

    static func text(of address: UnsafePointer<sockaddr>?) -> String {
        guard let address else { return "" }
        let isIPv4 = Int32(address.pointee.sa_family) == AF_INET
        let size = isIPv4 ? MemoryLayout<sockaddr_in>.size : MemoryLayout<sockaddr_in6>.size
        var text = [CChar](repeating: 0, count: 64)
        guard getnameinfo(address, socklen_t(size), &text, socklen_t(text.count), nil, 0, NI_NUMERICHOST) == 0 else {
            return ""
        }
        return String(decoding: text.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
    }
}
