import LatchkeyCore

/// Background work that every node repeats, so it must be safe when several nodes do it at once.
package struct Job: Sendable {
    package let name: String
    /// Counted from the end of one run to the start of the next.
    package let pause: Duration
    package let run: @Sendable () async throws -> Void

    package init(_ name: String, every pause: Duration, _ run: @escaping @Sendable () async throws -> Void) {
        self.name = name
        self.pause = pause
        self.run = run
    }

    /// Runs until the task is cancelled. A fault that lasts is logged once, and so is its end.
    package func keepRunning(clock: any WallClock, log: Log, metrics: Metrics) async {
        var lastFault: String?
        while (try? await clock.sleep(for: pause)) != nil {
            do {
                try await run()
                if lastFault != nil { log.info("a background job works again", ["job": name]) }
                lastFault = nil
            } catch {
                guard !Task.isCancelled else { return }
                metrics.count(.jobFailures, label: name)
                if lastFault != "\(error)" { log.error("a background job failed", ["job": name, "cause": "\(error)"]) }
                lastFault = "\(error)"
            }
        }
    }
}
