import LatchkeySecurityKey

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A blocking socket that can only be bound or connected to 127.0.0.1.
final class KeySocket: Sendable {
    typealias Address = sockaddr_in

    struct Failure: Error, CustomStringConvertible {
        let description: String
    }

    private let descriptor: Int32

    init(isStream: Bool) throws {
        #if canImport(Glibc)
            let kind = Int32((isStream ? SOCK_STREAM : SOCK_DGRAM).rawValue)
        #else
            let kind = isStream ? SOCK_STREAM : SOCK_DGRAM
        #endif
        descriptor = try Self.checked(socket(AF_INET, kind, 0), "cannot open a socket")
        _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
    }

    deinit { close(descriptor) }

    /// Returns the port, which the system picks when given 0.
    func bind(to port: UInt16) throws -> UInt16 {
        var address = Self.address(port)
        try Self.checked(address.withPointer { systemBind(descriptor, $0, $1) }, "cannot listen on UDP port \(port)")
        try Self.checked(address.withPointer { getsockname(descriptor, $0, &$1) }, "cannot read the port")
        return UInt16(bigEndian: address.sin_port)
    }

    func connect(to port: UInt16) throws {
        var address = Self.address(port)
        try Self.checked(address.withPointer { systemConnect(descriptor, $0, $1) }, "cannot connect to port \(port)")
    }

    func write(_ bytes: [UInt8], to peer: sockaddr_in? = nil) throws {
        var rest = bytes
        while !rest.isEmpty {
            var peer = peer
            let flags = Int32(MSG_NOSIGNAL)
            let count =
                peer?.withPointer { sendto(descriptor, rest, rest.count, flags, $0, $1) }
                ?? send(descriptor, rest, rest.count, flags)
            if count < 0, errno == EINTR { continue }
            rest.removeFirst(try Self.checked(count, "cannot send"))
        }
    }

    /// Nil if nothing came in time. No bytes are an empty datagram, or the end of a stream.
    func read(atMost size: Int, within limit: Duration) throws -> (bytes: [UInt8], sender: sockaddr_in)? {
        var request = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        guard poll(&request, 1, limit.pollMilliseconds) > 0 else { return nil }
        var (bytes, sender) = ([UInt8](repeating: 0, count: size), sockaddr_in())
        let count = sender.withPointer { recvfrom(descriptor, &bytes, size, 0, $0, &$1) }
        return (Array(bytes.prefix(try Self.checked(count, "cannot receive"))), sender)
    }

    private static func address(_ port: UInt16) -> sockaddr_in {
        var address = sockaddr_in()
        address.sin_family = sa_family_t(AF_INET)
        address.sin_port = port.bigEndian
        address.sin_addr.s_addr = UInt32(0x7F00_0001).bigEndian
        return address
    }

    @discardableResult
    private static func checked<Number: SignedInteger>(_ result: Number, _ failure: @autoclosure () -> String) throws
        -> Number
    {
        let code = errno
        guard result >= 0 else { throw Failure(description: "\(failure()): \(String(cString: strerror(code)))") }
        return result
    }
}

extension sockaddr_in {
    fileprivate mutating func withPointer<Value>(_ body: (UnsafeMutablePointer<sockaddr>, inout socklen_t) -> Value)
        -> Value
    {
        var size = socklen_t(MemoryLayout<Self>.size)
        return withUnsafeMutablePointer(to: &self) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { body($0, &size) }
        }
    }
}

private func systemBind(_ descriptor: Int32, _ address: UnsafePointer<sockaddr>, _ size: socklen_t) -> Int32 {
    bind(descriptor, address, size)
}

private func systemConnect(_ descriptor: Int32, _ address: UnsafePointer<sockaddr>, _ size: socklen_t) -> Int32 {
    connect(descriptor, address, size)
}
