/// One JSON object a line. Callers pass no secret, and JSON keeps anyone's text from forging a line.
package struct Log: Sendable {
    /// Every line written on behalf of a request carries its ID.
    @TaskLocal static var requestID: String?

    private let clock: any WallClock
    private let write: @Sendable (String) -> Void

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

    private func line(_ level: String, _ message: String, _ fields: JSON.Object) {
        let head = JSON.Object([
            "time": clock.now.formatted(.iso8601), "level": level, "message": message, "request_id": Self.requestID,
        ])
        write(head.merging(fields).jsonText)
    }
}
