import Dispatch
import LatchkeyCoding
import LatchkeyCore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Writes the log to standard error. A reader that stalls costs lines, which are counted, and never stalls the server.
final class LogWriter: Sendable {
    private static let maximumWaitingBytes = 4 << 20

    private let queue = DispatchQueue(label: "latchkey.log")
    private let state = Locked<(waiting: [UInt8], droppedCount: Int)>(([], 0))
    /// A file has no reader to wait for, so its lines are written at once and survive a crash.
    private let isFile = {
        var status = stat()
        return fstat(STDERR_FILENO, &status) == 0 && status.st_mode & S_IFMT == S_IFREG
    }()

    var droppedCount: Int { state.withLock { $0.droppedCount } }

    func write(_ text: String) {
        var line: [UInt8] = []
        line.reserveCapacity(text.utf8.count + 1)
        line.append(utf8: Terminal.escaped(text))
        line.append(0x0A)
        state.withLock { state in
            if isFile {
                if !SystemFile.writeAll(line, to: STDERR_FILENO) { state.droppedCount += 1 }
            } else if state.waiting.count < Self.maximumWaitingBytes {
                if state.waiting.isEmpty { queue.async { self.writeWaiting() } }
                state.waiting += line
            } else {
                state.droppedCount += 1
            }
        }
    }

    /// Gives the lines that wait a second to leave.
    func flush() {
        let done = DispatchSemaphore(value: 0)
        queue.async { done.signal() }
        _ = done.wait(timeout: .now() + 1)
    }

    private func writeWaiting() {
        let bytes = state.withLock { state in
            defer { state.waiting = [] }
            return state.waiting
        }
        SystemFile.writeAll(bytes, to: STDERR_FILENO)
    }
}
