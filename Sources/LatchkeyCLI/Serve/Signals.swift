import Dispatch

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

enum Signals {
    /// Ctrl-C, and a service manager's request to stop.
    static func stops() -> AsyncStream<Void> { stream(of: [SIGINT, SIGTERM]) }

    static func reloads() -> AsyncStream<Void> { stream(of: [SIGHUP]) }

    /// A write past the limit then fails, as on a full disk, instead of ending the process.
    static func surviveFileSizeLimit() { signal(SIGXFSZ, SIG_IGN) }

    /// From now on these signals arrive here instead of ending the process.
    static func stream(of numbers: [Int32]) -> AsyncStream<Void> {
        AsyncStream { continuation in
            nonisolated(unsafe) let sources = numbers.map { number in
                signal(number, SIG_IGN)
                let source = DispatchSource.makeSignalSource(signal: number)
                source.setEventHandler { continuation.yield() }
                source.resume()
                return source
            }
            continuation.onTermination = { _ in
                for source in sources { source.cancel() }
            }
        }
    }
}
