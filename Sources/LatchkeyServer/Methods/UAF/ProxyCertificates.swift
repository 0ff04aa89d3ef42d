import Dispatch
import LatchkeyCoding
import LatchkeySupport

/// The certificates that proxies show to clients, for UAF's channel binding.
final class ProxyCertificates: Sendable {
    private static let secondsBetweenReads: Int64 = 10

    private let files: [String]
    private let log: Log
    private let state: Locked<(certificates: [[UInt8]], readAt: Int64)>

    init(files: [String], log: Log) throws {
        self.files = files
        self.log = log
        state = try Locked((files.map(UAFSettings.leafCertificate), 0))
    }

    var all: [[UInt8]] { state.withLock { $0.certificates } }

    /// Reads the files again, so that a renewed certificate locks nobody out. Returns whether one is new.
    ///
    /// The one that it replaces stays good, since connections that began under it may still be open.
    func lookForRenewal(at now: Int64) async -> Bool {
        let isDue = state.withLock { state in
            guard abs(now - state.readAt) >= Self.secondsBetweenReads else { return false }
            state.readAt = now
            return true
        }
        guard isDue else { return false }
        let found: [[UInt8]] = await withCheckedContinuation { continuation in
            DispatchQueue.global().async { [files] in
                continuation.resume(returning: files.compactMap { try? UAFSettings.leafCertificate(inFile: $0) })
            }
        }
        if found.count < files.count { log.warning("a certificate for UAF channel binding cannot be read") }
        return state.withLock { state in
            guard !found.allSatisfy(state.certificates.contains) else { return false }
            state.certificates = found + state.certificates.filter { !found.contains($0) }.prefix(files.count)
            return true
        }
    }

}
