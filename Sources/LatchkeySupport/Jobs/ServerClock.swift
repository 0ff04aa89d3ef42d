import LatchkeyCore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A reading of the monotonic clock. It counts time that passes, whatever the time of day is set to.
package struct Uptime: Sendable {
    package let milliseconds: Int64

    package init(milliseconds: Int64) {
        self.milliseconds = milliseconds
    }

    package init(seconds: Int64) {
        milliseconds = seconds * 1000
    }

    package var seconds: Int64 { milliseconds / 1000 }

    /// The seconds between two readings.
    package static func - (later: Self, earlier: Self) -> Int64 { later.seconds - earlier.seconds }
}

/// The time of day, and a monotonic clock to hold it against.
package protocol ServerClock: WallClock {
    var uptime: Uptime { get }
    /// The processor time that the calling thread has used.
    var threadTime: Duration { get }
}

extension SystemClock: ServerClock {
    private static let start = ContinuousClock.now

    package var uptime: Uptime {
        let (seconds, attoseconds) = Self.start.duration(to: .now).components
        return Uptime(milliseconds: seconds * 1000 + attoseconds / 1_000_000_000_000_000)
    }

    package var threadTime: Duration {
        var time = timespec()
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time)
        return .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
    }
}
