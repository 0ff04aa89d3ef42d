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

extension FileStateStore {
    /// The system calls behind the store. They block.
    struct PrivateFolder: Sendable {
        let path: String

        func read(_ name: String) throws -> [UInt8]? {
            guard access(path, F_OK) == 0 || errno != ENOENT else { return nil }
            try prepare()
            let descriptor = open("\(path)/\(name)", O_RDONLY | O_CLOEXEC | O_NOFOLLOW)
            guard descriptor >= 0 || errno != ENOENT else { return nil }
            let file = try OpenFile(descriptor, path: "\(path)/\(name)")
            defer { file.release() }
            return try file.readAll()
        }

        /// A reader, or a crash, sees the old contents or the new, and never a mixture.
        func replace(_ name: String, with contents: [UInt8]?) throws {
            try prepare()
            let target = "\(path)/\(name)"
            if let contents {
                let draft = "\(path)/\(Random.bytes(8).hex).draft"
                defer { unlink(draft) }
                let file = try OpenFile(open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600), path: draft)
                defer { file.release() }
                try file.writeDurably(contents)
                guard rename(draft, target) == 0 else { throw Failure(lastErrorAt: target) }
            } else if unlink(target) != 0, errno != ENOENT {
                throw Failure(lastErrorAt: target)
            }
            guard SystemFile.synchronizeFolder(path) else { throw Failure(lastErrorAt: path) }
        }

        /// A lock file is never removed, or two processes could lock two files of one name.
        func lockFile(_ name: String) throws -> OpenFile {
            try prepare()
            let target = "\(path)/\(name)"
            return try OpenFile(open(target, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0o600), path: target)
        }

        private func prepare() throws {
            if mkdir(path, 0o700) != 0, errno == ENOENT {
                try? FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
            }
            var status = stat()
            guard stat(path, &status) == 0 else { throw Failure(lastErrorAt: path) }
            guard status.st_mode & S_IFMT == S_IFDIR, status.st_uid == geteuid(), status.st_mode & S_ISVTX == 0 else {
                throw Failure(description: "\(path) is not a folder of this user's own")
            }
            guard status.st_mode & 0o077 != 0 else { return }
            // A folder that holds other things may be someone's home, and its mode is not ours to change.
            if try FileManager.default.contentsOfDirectory(atPath: path).isEmpty, chmod(path, 0o700) == 0 { return }
            guard stat(path, &status) == 0, status.st_mode & 0o022 == 0 else {
                throw Failure(description: "other users can write to \(path); run chmod 700 on it")
            }
        }
    }
}
