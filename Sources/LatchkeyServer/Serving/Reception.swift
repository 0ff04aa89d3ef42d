import LatchkeyCoding
import LatchkeyCore
import LatchkeySupport

/// Takes one request through `Admission`, step by step as it arrives, and then to the `Responder`.
///
/// An engine's calls for one request never overlap.
final class Reception: RequestInProgress, @unchecked Sendable {
    private let admission: Admission
    private let responder: Responder
    private let liveRouter: Locked<Router>
    private let firstRouter: Router
    private var match: Result<Route, any Error>
    private let lane: Route.Lane
    private let headBytes: Int
    private let announcedBytes: Int
    private var request: Request
    private var body: [UInt8] = []
    private var pieceCount = 0
    private var chargedBytes = 0
    private var bodyRoom: Capacity.Hold?
    private var cost: RequestCost?
    /// Once it is set, the rest of the body is thrown away.
    private var refusal: (any Error)?

    private var limits: RequestLimits { request.context.limits }

    /// `request` has no body yet, and `bodyBytes` is what it has announced.
    init(
        _ request: Request, router: Locked<Router>, bodyBytes: Int, isFree: Bool, admission: Admission,
        responder: Responder
    ) {
        var request = request
        liveRouter = router
        let firstRouter = router.withLock { $0 }
        self.firstRouter = firstRouter
        let match = request.match(by: firstRouter)
        self.match = match
        self.request = request
        self.admission = admission
        self.responder = responder
        lane = (try? match.get().lane) ?? .memory
        headBytes = request.headByteCount
        announcedBytes = min(bodyBytes, Admission.maximumBodyBytes)
        attempt {
            try admission.requireAllowed(bodyBytes: bodyBytes, for: limits)
            guard !isFree else { return }
            cost = try admission.charge(limits, bytes: headBytes + bodyBytes, in: lane)
        }
    }

    var mayWait: Bool { lane == .status }

    func refuseUnread() -> HTTPResponse? {
        refusal.map { responder.refuse(request, route: try? match.get(), with: $0) }
    }

    @discardableResult
    func receive(_ chunk: UnsafeRawBufferPointer) -> Bool {
        pieceCount += 1
        chargedBytes += max(chunk.count, Admission.smallestPieceBytes)
        attempt {
            let size = body.count + chunk.count
            if chargedBytes > announcedBytes { try cost?.raise(toBytes: headBytes + chargedBytes) }
            try admission.requireAllowed(bodyBytes: size, pieces: pieceCount, for: limits)
            bodyRoom = nil
            bodyRoom = try admission.room(forBodyOf: size, for: limits)
            body += chunk
        }
        // Nobody has paid for the rest of a body that has no length.
        let isUnpaid = refusal is RateLimited && announcedBytes == 0
        return !isUnpaid && pieceCount <= Admission.maximumBodyPieces
    }

    func answer(_ deliver: @escaping @Sendable (HTTPResponse) -> Void) -> Task<Void, Never> {
        takeSlot()
        let work: @Sendable () async -> Void = { [self] in deliver(await run()) }
        return cost?.startTask(work) ?? Task(operation: work)
    }

    /// As `answer`, in the caller's own task.
    func respond() async -> HTTPResponse {
        takeSlot()
        return await run()
    }

    /// Not before the body is whole, or slow senders could hold every slot.
    private func takeSlot() {
        request.complete(with: body, at: admission.clock)
        // A client that has been removed meanwhile gains nothing by sending slowly.
        let router = liveRouter.withLock { $0 }
        if router !== firstRouter { match = request.match(by: router) }
        attempt { request.slot = try admission.slot(in: lane, for: limits) }
    }

    private func run() async -> HTTPResponse {
        defer {
            request.slot?.leave()
            bodyRoom = nil
        }
        if let response = refuseUnread() { return response }
        guard let cost else { return await responder.answer(request, by: match) }
        return await RequestCost.$current.withValue(cost) { await responder.answer(request, by: match) }
    }

    private func attempt(_ step: () throws -> Void) {
        guard refusal == nil else { return }
        do {
            try step()
        } catch {
            refusal = error
            body = []
            bodyRoom = nil
        }
    }
}

extension Request {
    /// Finds its route, and takes on the values of that route's variables.
    fileprivate mutating func match(by router: Router) -> Result<Route, any Error> {
        let match = Result { try router.route(for: incoming) }
        pathValues = (try? match.get().pathValues) ?? [:]
        return match.map(\.route)
    }
}
