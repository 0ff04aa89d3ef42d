import Dispatch

/// The one thread that writes. It commits whatever has queued up together, so that many requests share one flush.
final class SQLiteWriter: Sendable {
    private struct Job: Sendable {
        /// Returns whether to keep the changes, and what to do once they are durable.
        let run: @Sendable (Transaction) -> (keep: Bool, finish: () -> Void)
        let fail: @Sendable (any Error) -> Void
    }

    private let connection: SQLiteConnection
    private let queue = DispatchQueue(label: "latchkey.sqlite.writer")
    private let waiting = Locked<[Job]>([])

    init(_ connection: SQLiteConnection) {
        self.connection = connection
    }

    func write<Value: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Value) async throws -> Value {
        try await withCheckedThrowingContinuation { continuation in
            let job = Job(
                run: { transaction in
                    do {
                        let value = try body(transaction)
                        return (true, { continuation.resume(returning: value) })
                    } catch let refusal as AfterCommit {
                        return (true, { continuation.resume(throwing: refusal.error) })
                    } catch {
                        return (false, { continuation.resume(throwing: error) })
                    }
                }, fail: { continuation.resume(throwing: $0) })
            let isFirst = waiting.withLock { jobs in
                jobs.append(job)
                return jobs.count == 1
            }
            if isFirst { queue.async { self.commitWaitingJobs() } }
        }
    }

    func close() async {
        await withCheckedContinuation { continuation in
            queue.async {
                self.connection.close()
                continuation.resume()
            }
        }
    }

    private func commitWaitingJobs() {
        let jobs = waiting.withLock { jobs in
            defer { jobs = [] }
            return jobs
        }
        do {
            try connection.execute("BEGIN IMMEDIATE")
            let replies = try jobs.map(runInSavepoint)
            try connection.execute("COMMIT")
            // Refusals wait for the commit too: they may rest on what an earlier job of this batch did.
            for reply in replies { reply() }
        } catch {
            if connection.isInTransaction { _ = try? connection.execute("ROLLBACK") }
            for job in jobs { job.fail(error) }
        }
    }

    private func runInSavepoint(_ job: Job) throws -> () -> Void {
        try connection.execute("SAVEPOINT job")
        let (keep, finish) = job.run(Transaction(connection: connection))
        guard connection.isInTransaction else {
            throw StoreError(.unavailable, connection.lastFault?.description ?? "SQLite gave up a transaction")
        }
        if !keep { try connection.execute("ROLLBACK TO job") }
        try connection.execute("RELEASE job")
        return finish
    }
}
