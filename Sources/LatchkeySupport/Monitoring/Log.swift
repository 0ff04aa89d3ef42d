import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// One JSON object a line. Callers pass no secret, and JSON keeps anyone's text from forging a line.
package final class Log: Sendable {
    /// Every line written on behalf of a request carries its ID.
    @TaskLocal package static var requestID: String?

    private let clock: any WallClock
    private let write: @Sendable (String) -> Void
    private let latestTime = Locked((second: Int64.min, text: ""))

    package init(clock: any WallClock = SystemClock(), write: @escaping @Sendable (String) -> Void) {
        self.clock = clock
        self.write = write
    }

    package func info(_ message: String, _ fields: KeyValuePairs<String, (any JSONRepresentable)?> = [:]) {
        line("info", message, JSON.Object(fields))
    }

    package func warning(_ message: String, _ fields: KeyValuePairs<String, (any JSONRepresentable)?> = [:]) {
        line("warning", message, JSON.Object(fields))
    }

    package func error(_ message: String, _ fields: KeyValuePairs<String, (any JSONRepresentable)?> = [:]) {
        line("error", message, JSON.Object(fields))
    }

    private var time: String {
        let second = clock.now.unixSeconds
        return latestTime.withLock { latest in
            if latest.second != second { latest = (second, Date(unixSeconds: second).formatted(.iso8601)) }
            return latest.text
        }
    }

    func line(_ level: String, _ message: String, _ fields: JSON.Object) {
        let head = JSON.Object([
            "time": time, "level": level, "message": message, "request_id": Self.requestID,
        ])
        write(head.merging(fields).jsonText)
    }
}
