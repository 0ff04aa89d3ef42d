#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A TCP socket on the loopback interface that never blocks. It closes with this object.
final class LoopbackSocket: Sendable {
    #if canImport(Glibc)
        private static let streamType = Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue)
        private static let sendFlags = Int32(MSG_NOSIGNAL)
    #else
        private static let streamType = SOCK_STREAM
        private static let sendFlags: Int32 = 0
    #endif

    let descriptor: Int32

    private init?(_ descriptor: Int32) {
        guard descriptor >= 0 else { return nil }
        self.descriptor = descriptor
        // The browser may be a child of this process, and must not inherit the port.
        _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
        _ = fcntl(descriptor, F_SETFL, O_NONBLOCK)
        #if !canImport(Glibc)
            var on: Int32 = 1
            setsockopt(descriptor, SOL_SOCKET, SO_NOSIGPIPE, &on, socklen_t(MemoryLayout<Int32>.size))
        #endif
    }

    deinit { close(descriptor) }

    /// Port 0 takes any free one. SO_REUSEADDR and SO_REUSEPORT stay off, so nothing can share it (RFC 8252 B.5).
    static func listening(ipv6: Bool, port: UInt16) -> (socket: LoopbackSocket, port: UInt16)? {
        guard let new = LoopbackSocket(socket(ipv6 ? AF_INET6 : AF_INET, streamType, 0)) else { return nil }
        if ipv6 {
            var address = sockaddr_in6()
            (address.sin6_family, address.sin6_port) = (sa_family_t(AF_INET6), port.bigEndian)
            address.sin6_addr = in6addr_loopback
            return new.start(at: &address) ? (new, UInt16(bigEndian: address.sin6_port)) : nil
        }
        var address = sockaddr_in()
        (address.sin_family, address.sin_port) = (sa_family_t(AF_INET), port.bigEndian)
        address.sin_addr.s_addr = UInt32(0x7F00_0001).bigEndian
        return new.start(at: &address) ? (new, UInt16(bigEndian: address.sin_port)) : nil
    }

    /// Waits until one of the sockets has something to take, or the time is up.
    static func wait(for sockets: [LoopbackSocket], milliseconds: Int32) {
        var watched = sockets.map { pollfd(fd: $0.descriptor, events: Int16(POLLIN), revents: 0) }
        poll(&watched, nfds_t(sockets.count), milliseconds)
    }

    func nextConnection() -> LoopbackSocket? {
        LoopbackSocket(accept(descriptor, nil, nil))
    }

    /// Empty when nothing has arrived yet, and nil once the other end has closed.
    func receive() -> [UInt8]? {
        var buffer = [UInt8](repeating: 0, count: 16_384)
        let count = recv(descriptor, &buffer, 16_384, 0)
        if count > 0 { return Array(buffer[..<count]) }
        return count < 0 && [EAGAIN, EINTR].contains(errno) ? [] : nil
    }

    /// For a reply that fits the socket's buffer.
    func reply(_ bytes: [UInt8]) {
        _ = send(descriptor, bytes, bytes.count, Self.sendFlags)
    }

    /// Binds and listens, and writes back the address that the system chose.
    private func start<Address>(at address: inout Address) -> Bool {
        var length = socklen_t(MemoryLayout<Address>.size)
        return withUnsafeMutablePointer(to: &address) { pointer in
            pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                bind(descriptor, $0, length) == 0 && listen(descriptor, 64) == 0
                    && getsockname(descriptor, $0, &length) == 0
            }
        }
    }
}
