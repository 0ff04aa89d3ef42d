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
        guard let contents = SystemFile.readAll(from: descriptor) else {
            throw FileStateStore.Failure(lastErrorAt: path)
        }
        return contents
    }

    func writeDurably(_ contents: [UInt8]) throws {
        guard SystemFile.writeAll(contents, to: descriptor), SystemFile.synchronize(descriptor) else {
            throw FileStateStore.Failure(lastErrorAt: path)
        }
    }

    func release() {
        _ = close(descriptor)
    }
}

extension FileStateStore.Failure {
    init(lastErrorAt path: @autoclosure () -> String) {
        let cause = String(cString: strerror(errno))
        self.init(description: "\(path()): \(cause)")
    }
}
