import Dispatch
import LatchkeyCoding

/// A peek or a write, from when it is queued until its caller hears of it. Only the writer's thread calls it.
private protocol Job: AnyObject, Sendable {
    /// Returns whether to keep the changes.
    func run(in transaction: Transaction) -> Bool
    /// Gives the caller what `run` ended with.
    func finish()
    func fail(with error: any Error)
}

private final class CallersJob<Value: Sendable>: Job, @unchecked Sendable {
    private let body: Work<Value>
    private let caller: CheckedContinuation<Value, any Error>
    private var result: Result<Value, any Error>?

    init(_ body: @escaping Work<Value>, caller: CheckedContinuation<Value, any Error>) {
        self.body = body
        self.caller = caller
    }

    func run(in transaction: Transaction) -> Bool {
        do {
            result = .success(try body(transaction))
        } catch let refusal as AfterCommit {
            result = .failure(refusal.error)
        } catch {
            result = .failure(error)
            return false
        }
        return true
    }

    func finish() { caller.resume(with: result ?? .failure(StoreError.closed)) }

    func fail(with error: any Error) { caller.resume(throwing: error) }
}

/// The one thread that writes. It commits whatever has queued up together, so that many requests share one flush.
final class SQLiteWriter: Sendable {
    private struct Waiting {
        var peeks: [any Job] = []
        var writes: [any Job] = []
        var isBeingServed = false

        var count: Int { peeks.count + writes.count }
    }

    let commitListeners = CommitListeners()
    private let connection: SQLiteConnection
    private let queue = DispatchQueue(label: "latchkey.sqlite.writer")
    private let waiting = Locked(Waiting())

    init(_ connection: SQLiteConnection) {
        self.connection = connection
    }

    func write<Value: Sendable>(_ body: @escaping Work<Value>) async throws -> Value {
        try await submit(body) { $0.writes.append($1) }
    }

    func peek<Value: Sendable>(_ body: @escaping Work<Value>) async throws -> Value {
        try await submit(body) { $0.peeks.append($1) }
    }

    func close() async {
        await withCheckedContinuation { continuation in
            queue.async {
                self.connection.close()
                continuation.resume()
            }
        }
    }

    private func submit<Value: Sendable>(_ body: @escaping Work<Value>, _ add: (inout Waiting, any Job) -> Void)
        async throws -> Value
    {
        try await withCheckedThrowingContinuation { continuation in
            let job = CallersJob(body, caller: continuation)
            let isIdle = waiting.withLock { waiting in
                defer { waiting.isBeingServed = true }
                add(&waiting, job)
                return !waiting.isBeingServed
            }
            if isIdle { queue.async { self.serve() } }
        }
    }

    private func serve() {
        while true {
            let batch = waiting.withLock { waiting in
                defer { waiting = Waiting(isBeingServed: waiting.count > 0) }
                return waiting
            }
            guard batch.count > 0 else { return }
            if !batch.peeks.isEmpty { answer(batch.peeks) }
            if !batch.writes.isEmpty { commit(batch.writes) }
        }
    }

    /// They see only what is committed, so they need not wait for this batch's flush.
    private func answer(_ peeks: [any Job]) {
        do {
            try connection.execute("BEGIN")
            defer { _ = try? connection.execute("ROLLBACK") }
            for job in peeks {
                _ = job.run(in: Transaction(connection: connection))
                job.finish()
            }
        } catch {
            for job in peeks { job.fail(with: error) }
        }
    }

    private func commit(_ jobs: [any Job]) {
        do {
            try connection.execute("BEGIN IMMEDIATE")
            try jobs.forEach(runInSavepoint)
            try connection.execute("COMMIT")
            commitListeners.passOnNotices(of: connection)
            // Refusals wait for the commit too: they may rest on what an earlier job of this batch did.
            for job in jobs { job.finish() }
        } catch {
            if connection.isInTransaction { _ = try? connection.execute("ROLLBACK") }
            for job in jobs { job.fail(with: error) }
        }
    }

    private func runInSavepoint(_ job: any Job) throws {
        try connection.execute("SAVEPOINT job")
        let keep = job.run(in: Transaction(connection: connection))
        guard connection.isInTransaction else {
            throw StoreError(.unavailable, connection.lastFault?.description ?? "SQLite gave up a transaction")
        }
        if !keep { try connection.execute("ROLLBACK TO job") }
        try connection.execute("RELEASE job")
    }
}
