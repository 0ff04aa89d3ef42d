#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A file descriptor of `FileStateStore`, with the path to name in an error.
struct OpenFile: Sendable {
    private let descriptor: Int32
    private let path: String

    init(_ descriptor: Int32, path: @autoclosure () -> String) throws {
        guard descriptor >= 0 else { throw FileStateStore.Failure(lastErrorAt: path()) }
        (self.descriptor, self.path) = (descriptor, path())
    }

    func tryToLock() throws -> Bool {
        if flock(descriptor, LOCK_EX | LOCK_NB) == 0 { return true }
        guard errno == EWOULDBLOCK || errno == EINTR else { throw FileStateStore.Failure(lastErrorAt: path) }
        return false
    }

    func readAll() throws -> [UInt8] {
        var (contents, buffer) = ([UInt8](), [UInt8](repeating: 0, count: 16_384))
        while true {
            let count = try transfer { read(descriptor, &buffer, 16_384) }
            guard count > 0 else { return contents }
            contents += buffer.prefix(count)
        }
    }

    func writeAll(_ contents: [UInt8]) throws {
        var rest = contents[...]
        while !rest.isEmpty {
            let count = try transfer { rest.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) } }
            rest = rest.dropFirst(count)
        }
    }

    func synchronize() throws {
        _ = try transfer { Int(fsync(descriptor)) }
    }

    func release() {
        _ = close(descriptor)
    }

    private func transfer(_ call: () -> Int) throws -> Int {
        while true {
            let count = call()
            if count >= 0 { return count }
            guard errno == EINTR else { throw FileStateStore.Failure(lastErrorAt: path) }
        }
    }
}

extension FileStateStore.Failure {
    init(lastErrorAt path: @autoclosure () -> String) {
        let cause = String(cString: strerror(errno))
        self.init(description: "\(path()): \(cause)")
    }
}
