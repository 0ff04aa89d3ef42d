import CPostgres

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A libpq connection in pipeline mode. Statements gather, and travel together when an answer is needed.
final class PostgresPipeline {
    private struct Form: Hashable {
        let text: SQL.Key
        let signature: [Oid]

        /// Few statements have more than one form.
        func hash(into hasher: inout Hasher) { hasher.combine(text) }
    }

    private enum Expected {
        case preparation(Form)
        case result(refusal: (any Error)?)
        case sync
    }

    /// How long to wait for the server's next bytes.
    enum Patience {
        case limited(Duration)
        /// For as long as the closure, which is asked after each silence, finds the server at work.
        case whileAtWork(silence: Duration, () -> Bool)

        /// A little longer than the server gives a statement.
        static var usual: Self { .limited(.seconds(12)) }
    }

    private static let maximumPrepared = 512

    var patience = Patience.usual
    private(set) var roundTripCount = 0
    private let handle: OpaquePointer?
    private let warningCount = UnsafeMutablePointer<Int>.allocate(capacity: 1)
    private var prepared: [Form: String] = [:]
    private var nextName = 0
    private var expected: [Expected] = []

    init(_ address: PostgresAddress) throws(PostgresFault) {
        warningCount.initialize(to: 0)
        handle = address.connect()
        guard PQstatus(handle) == CONNECTION_OK, PQsetnonblocking(handle, 1) == 0, PQenterPipelineMode(handle) == 1
        else {
            let failure = PostgresFault(.unreachable, handle: handle)
            throw PostgresFault(failure.kind, address.explaining(failure.message))
        }
        // The default receiver prints. 25P01 only says that a ROLLBACK had nothing left to undo.
        PQsetNoticeReceiver(
            handle,
            { count, notice in
                guard let notice, notice.errorField("V") == "WARNING", notice.errorField("C") != "25P01" else { return }
                count?.assumingMemoryBound(to: Int.self).pointee += 1
            }, warningCount)
    }

    deinit {
        PQfinish(handle)
        warningCount.deallocate()
    }

    var warningsSeen: Int { warningCount.pointee }
    var backlog: Int { expected.count }
    var announcedProcess: Int64 { Int64(PQbackendPID(handle)) }

    func serverParameter(_ name: String) -> String? {
        PQparameterStatus(handle, name).map { String(cString: $0) }
    }

    /// With `once`, the statement leaves nothing behind in the session.
    func add(_ sql: SQL, refusal: (any Error)? = nil, once: Bool = false) throws(PostgresFault) {
        let parameters = PostgresParameters(sql.values)
        let form = Form(text: sql.key, signature: parameters.signature)
        var name = prepared[form] ?? ""
        if name.isEmpty {
            // Past the limit the name stays empty, which the server takes for a statement to use once.
            if !once, prepared.count < Self.maximumPrepared {
                nextName += 1
                name = "s\(nextName)"
                prepared[form] = name
            }
            let types = parameters.types
            try check(PQsendPrepare(handle, name, parameters.text(of: sql), Int32(clamping: types.count), types))
            expected.append(.preparation(form))
        }
        try check(parameters.send(to: handle, statement: name))
        expected.append(.result(refusal: refusal))
    }

    /// Throws if the server has closed the connection. The first read may find only its last words.
    func checkOpen() throws(PostgresFault) {
        for _ in 0..<2 { try check(PQconsumeInput(handle)) }
    }

    /// Sends what has gathered, and leaves the answers to be read with the next ones.
    func dispatch() throws(PostgresFault) {
        try check(PQpipelineSync(handle))
        expected.append(.sync)
        while case let status = PQflush(handle), status != 0 {
            try check(status)
            try wait(for: POLLIN | POLLOUT)
        }
    }

    /// One round trip. Returns the last statement's result, or throws the first fault.
    func exchange() throws(PostgresFault) -> PostgresResult {
        try dispatch()
        roundTripCount += 1
        defer { expected.removeAll(keepingCapacity: true) }
        var last = PostgresResult()
        var fault = PostgresFault?.none
        let lastResult = expected.lastIndex { if case .result = $0 { true } else { false } }
        for (index, step) in expected.enumerated() {
            guard let result = try nextResult() else { throw PostgresFault(.disconnected, handle: handle) }
            defer { PQclear(result) }
            let status = PQresultStatus(result)
            if status == PGRES_FATAL_ERROR, fault == nil {
                fault = PostgresFault(result: result)
                if case .result(let refusal) = step, result.errorField("C") == PostgresFault.unmetDemand {
                    fault?.refusal = refusal
                }
            }
            if let fault, fault.endsConnection { throw fault }
            switch step {
            case .preparation(let form): if status != PGRES_COMMAND_OK { prepared[form] = nil }
            case .result: if index == lastResult { last = PostgresResult(result) }
            case .sync:
                guard status == PGRES_PIPELINE_SYNC else { throw PostgresFault(.disconnected, handle: handle) }
                continue
            }
            // A null follows each statement's result.
            if let extra = try nextResult() {
                PQclear(extra)
                throw PostgresFault(.disconnected, handle: handle)
            }
        }
        if let fault { throw fault }
        return last
    }

    /// The payloads of the notifications that have come, or else of the first that come within `limit`.
    func notifications(within limit: Duration) throws(PostgresFault) -> [String] {
        let waiting = takeNotifications()
        guard waiting.isEmpty else { return waiting }
        var watched = pollfd(fd: PQsocket(handle), events: Int16(POLLIN), revents: 0)
        guard poll(&watched, 1, Int32(limit / .milliseconds(1))) != 0 else { return [] }
        try checkOpen()
        return takeNotifications()
    }

    private func takeNotifications() -> [String] {
        var payloads: [String] = []
        while let notification = PQnotifies(handle) {
            if let payload = notification.pointee.extra { payloads.append(String(cString: payload)) }
            PQfreemem(notification)
        }
        return payloads
    }

    private func nextResult() throws(PostgresFault) -> OpaquePointer? {
        while PQisBusy(handle) == 1 { try wait(for: POLLIN) }
        return PQgetResult(handle)
    }

    private func wait(for events: Int32) throws(PostgresFault) {
        var watched = pollfd(fd: PQsocket(handle), events: Int16(events), revents: 0)
        guard watched.fd >= 0 else { throw PostgresFault(.disconnected, handle: handle) }
        let isHeard = { (limit: Duration) in poll(&watched, 1, Int32(limit / .milliseconds(1))) != 0 }
        switch patience {
        case .limited(let limit):
            guard isHeard(limit) else { throw PostgresFault(.unreachable, "the server did not answer in time") }
        case .whileAtWork(let silence, let isAtWork):
            // A statement may end just as it is asked about, so its answer gets another silence to arrive.
            var wasAtWork = true
            while !isHeard(silence) {
                guard wasAtWork else { throw PostgresFault(.unreachable, "the server has stopped answering") }
                wasAtWork = isAtWork()
            }
        }
        try check(PQconsumeInput(handle))
    }

    private func check(_ status: Int32) throws(PostgresFault) {
        guard status == 1 else { throw PostgresFault(.disconnected, handle: handle) }
    }
}
