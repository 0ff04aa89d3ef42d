import LatchkeyCoding
import LatchkeyCore
import LatchkeyUAF

/// A store whose writes can be made to fail, as on a full disk.
final class FlakyStore: StateStore {
    struct DiskFull: Error {}

    let items = Locked<[String: [UInt8]]>([:])
    let isFull = Locked(false)
    private let locks = TaskLocks()

    var isEmpty: Bool { items.withLock { $0.isEmpty } }

    func read(_ name: String) -> [UInt8]? { items.withLock { $0[name] } }

    func write(_ name: String, _ value: [UInt8]?) throws {
        if isFull.withLock({ $0 }) { throw DiskFull() }
        items.withLock { $0[name] = value }
    }

    func withLock<Result: Sendable>(_ name: String, _ body: @Sendable () async throws -> Result) async throws -> Result
    {
        try await locks.withLock(name, body)
    }
}

final class FakeTransport: HTTPTransport {
    typealias Handler = @Sendable (HTTPRequest) throws -> HTTPResponse

    let handler: Locked<Handler>
    private let log = Locked<[HTTPRequest]>([])

    init(_ handler: @escaping Handler) {
        self.handler = Locked(handler)
    }

    var requests: [HTTPRequest] { log.withLock { $0 } }

    func send(_ request: HTTPRequest) throws -> HTTPResponse {
        log.withLock { $0.append(request) }
        return try handler.withLock { $0 }(request)
    }
}

final class FakeBiometrics: UserVerifier {
    let fingers = Locked<[UInt8]?>([1])
    let failure = Locked<UAFError.Code?>(nil)

    func enrolment() -> [UInt8]? { fingers.withLock { $0 } }

    func verifyUser() throws {
        if let code = failure.withLock({ $0 }) { throw UAFError(code, "the sensor says no") }
    }
}
