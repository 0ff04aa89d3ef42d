import LatchkeyCoding
import LatchkeyCore
import LatchkeyServer
import LatchkeyStore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Shows how far a copy has come: on one line of a terminal, or else in a line now and then.
final class ProgressLine: Sendable {
    private let isTerminal = isatty(STDERR_FILENO) == 1
    private let lastShown = Locked(ContinuousClock.now)

    func show(_ progress: CopyProgress) {
        let isDone = progress.done >= progress.total
        lastShown.withLock { last in
            guard isDone || .now - last > (isTerminal ? .milliseconds(200) : .seconds(2)) else { return }
            last = .now
            let percent = isDone ? 100 : progress.done * 100 / progress.total
            let text = "\(progress.step): \(progress.done) of \(progress.total) rows (\(percent)%)"
            SystemFile.writeAll((text + (isTerminal && !isDone ? "\r" : "\n")).bytes, to: STDERR_FILENO)
        }
    }
}
