import Dispatch
import LatchkeyCoding

/// Keeps each item in a file that only its owner can read. Several processes may share the folder.
///
/// The files are not encrypted: any program that runs as the same user can read them.
public final class FileStateStore: StateStore {
    /// The folder or one of its files could not be used.
    public struct Failure: Error, Sendable, CustomStringConvertible {
        public let description: String
    }

    private let folder: PrivateFolder
    private let locks = TaskLocks()
    private let queue = DispatchQueue(label: "latchkey.files")

    /// The folder is made at the first write, with mode 0700. One that others own or can write to is refused.
    public init(folder path: String) {
        folder = PrivateFolder(path: path)
    }

    public func read(_ name: String) async throws -> [UInt8]? {
        try await blocking { try $0.read(Self.fileName(name, "item")) }
    }

    public func write(_ name: String, _ value: [UInt8]?) async throws {
        try await blocking { try $0.replace(Self.fileName(name, "item"), with: value) }
    }

    public func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws
        -> Result
    {
        try await locks.withLock(name) {
            let lock = try await blocking { try $0.lockFile(Self.fileName(name, "lock")) }
            defer { lock.release() }
            // Waiting inside flock would hold a thread, and could not be cancelled.
            while try !lock.tryToLock() { try await Task.sleep(for: .milliseconds(20)) }
            return try await body()
        }
    }

    /// Escapes slashes, and also capitals, which some file systems do not tell from small letters.
    private static func fileName(_ name: String, _ suffix: String) -> String {
        let escaped = name.utf8.map { byte in
            byte.isUnreserved && !(0x41...0x5A).contains(byte) ? String(Unicode.Scalar(byte)) : "%" + [byte].hex
        }
        return escaped.joined() + "." + suffix
    }

    private func blocking<Value: Sendable>(_ work: @escaping @Sendable (PrivateFolder) throws -> Value) async throws
        -> Value
    {
        try await withCheckedThrowingContinuation { caller in
            queue.async { caller.resume(with: Swift.Result { try work(self.folder) }) }
        }
    }
}
