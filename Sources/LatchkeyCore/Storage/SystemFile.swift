import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A call to the operating system failed.
package struct SystemFailure: Error, CustomStringConvertible {
    package let code: Int32
    package let description: String

    /// `action` finishes the words "cannot".
    package init(_ action: String, code: Int32 = errno) {
        self.code = code
        description = "cannot \(action): \(String(cString: strerror(code)))"
    }
}

/// Blocking file calls whose errors name the file and the cause in one line.
package enum SystemFile {
    package static func read(_ path: String, limit: Int) throws -> [UInt8] {
        let descriptor = open(path, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { throw SystemFailure("read \(path)") }
        defer { close(descriptor) }
        guard let bytes = readAll(from: descriptor, limit: limit) else { throw SystemFailure("read \(path)") }
        return bytes
    }

    /// Whether this is a regular file, and not a pipe or a device. Throws if it may not be read, or is over the limit.
    package static func isRegular(_ path: String, limit: Int) throws -> Bool {
        var status = stat()
        guard stat(path, &status) == 0, access(path, R_OK) == 0 else { throw SystemFailure("read \(path)") }
        guard status.st_size <= limit else { throw SystemFailure("read \(path)", code: EFBIG) }
        return status.st_mode & S_IFMT == S_IFREG
    }

    /// Makes the folder, for its owner alone, unless it is there already.
    package static func makeFolder(_ path: String) throws {
        let parent = URL(fileURLWithPath: path).deletingLastPathComponent().path
        try? FileManager.default.createDirectory(atPath: parent, withIntermediateDirectories: true)
        guard mkdir(path, 0o700) == 0 || errno == EEXIST, access(path + "/.", W_OK) == 0 else {
            throw SystemFailure("write to the folder \(path)")
        }
    }

    /// Makes a file for its owner alone, whole and durably. One that is there already is left as it is.
    package static func createIfMissing(_ path: String, contents: [UInt8]) throws {
        guard access(path, F_OK) != 0 else { return }
        let draft = "\(path).\(Random.bytes(6).hex)"
        let descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
        guard descriptor >= 0 else { throw SystemFailure("write \(path)") }
        defer {
            close(descriptor)
            unlink(draft)
        }
        // Unlike a rename, a link never replaces what another process made meanwhile.
        guard writeAll(contents, to: descriptor), synchronize(descriptor), link(draft, path) == 0 || errno == EEXIST,
            synchronizeFolder(holding: path)
        else { throw SystemFailure("write \(path)") }
    }
}

// These answer nil or false and leave the cause in `errno`, so that each caller can throw its own error.
extension SystemFile {
    /// Makes it durable that the file was made, renamed or removed.
    package static func synchronizeFolder(holding path: String) -> Bool {
        synchronizeFolder(URL(fileURLWithPath: path).deletingLastPathComponent().path)
    }

    static func synchronizeFolder(_ path: String) -> Bool {
        let folder = open(path, O_RDONLY | O_CLOEXEC)
        guard folder >= 0 else { return false }
        defer { close(folder) }
        return synchronize(folder)
    }

    static func synchronize(_ descriptor: Int32) -> Bool {
        while fsync(descriptor) != 0 {
            guard errno == EINTR else { return false }
        }
        return true
    }

    static func readAll(from descriptor: Int32, limit: Int = .max) -> [UInt8]? {
        var bytes: [UInt8] = []
        var chunk = [UInt8](repeating: 0, count: 1 << 16)
        while bytes.count <= limit {
            let count = readSome(descriptor, &chunk)
            if count == 0 { return bytes }
            guard count > 0 || errno == EINTR else { return nil }
            bytes += chunk.prefix(max(0, count))
        }
        errno = EFBIG
        return nil
    }

    @discardableResult
    package static func writeAll(_ bytes: [UInt8], to descriptor: Int32) -> Bool {
        var rest = bytes[...]
        while !rest.isEmpty {
            let count = rest.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) }
            guard count > 0 || errno == EINTR else { return false }
            rest = rest.dropFirst(max(0, count))
        }
        return true
    }
}

private func readSome(_ descriptor: Int32, _ buffer: inout [UInt8]) -> Int {
    read(descriptor, &buffer, buffer.count)
}
