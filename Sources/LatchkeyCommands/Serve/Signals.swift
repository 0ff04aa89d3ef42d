import Dispatch
import LatchkeyCore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Turns signals into streams, through a pipe for each stream.
///
/// Dispatch's own signal source starts listening some time after it is made, and loses a signal that comes before.
enum Signals {
    /// For each signal's number, where its handler writes. An entry is set before its handler is.
    private nonisolated(unsafe) static let writeEnds = UnsafeMutablePointer<Int32>.allocate(capacity: 64)

    /// Ctrl-C, and a service manager's request to stop.
    static func stops() throws -> AsyncStream<Void> { try stream(of: [SIGINT, SIGTERM]) }

    static func reloads() throws -> AsyncStream<Void> { try stream(of: [SIGHUP]) }

    /// A write past the limit then fails, as on a full disk, instead of ending the process.
    static func surviveFileSizeLimit() { signal(SIGXFSZ, SIG_IGN) }

    /// From now on these signals arrive here instead of ending the process.
    private static func stream(of numbers: [Int32]) throws -> AsyncStream<Void> {
        var ends: [Int32] = [0, 0]
        guard pipe(&ends) == 0, fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0 else {
            throw SystemFailure("listen for signals")
        }
        for number in numbers {
            writeEnds[Int(number)] = ends[1]
            signal(number) { number in
                let interrupted = errno
                var byte: UInt8 = 0
                _ = write(Signals.writeEnds[Int(number)], &byte, 1)
                errno = interrupted
            }
        }
        return AsyncStream { [readEnd = ends[0]] continuation in
            DispatchQueue(label: "latchkey.signals").async {
                var byte: UInt8 = 0
                while read(readEnd, &byte, 1) == 1 { continuation.yield() }
            }
        }
    }
}
