import Glibc
import LatchkeyCoding
import LatchkeyCore

/// What one connection does, over and over.
protocol Work: Sendable {
    /// Whatever comes first, such as enrolment. It is not measured.
    init(job: JSON.Object, index: Int) async throws

    mutating func perform() async throws
}

/// Runs some work on many connections for a bounded time, and measures it and the server.
struct Load {
    private let job: JSON.Object
    private let duration: Duration
    private let connections: Int
    private let serverProcess: Int64
    /// When set, work starts on a schedule instead of as fast as replies come.
    private let perSecond: Int64?

    init(_ job: JSON.Object, for duration: Duration) throws {
        self.job = job
        self.duration = duration
        connections = Int(try job.require("connections", .integer))
        serverProcess = try job.require("pid", .integer)
        perSecond = try job.optional("rate", .integer)
    }

    func run<Kind: Work>(_: Kind.Type) async throws -> JSON.Object {
        var workers: [Kind] = []
        for index in 0..<connections { workers.append(try await Kind(job: job, index: index)) }
        if job["warm_up"]?.bool != false {
            workers = try await drive(workers, for: min(duration / 5, .seconds(1))).workers
        }
        let (floor, start, cpuBefore) = try (Floor(), ContinuousClock.now, serverCPUSeconds())
        let latencies = try await drive(workers, for: duration).latencies.sorted()
        let (seconds, cpu) = try ((.now - start) / .seconds(1), serverCPUSeconds() - cpuBefore)
        try check(!latencies.isEmpty, "nothing was done in the time given")
        let percentile = { (share: Double) in
            JSON.real(latencies[Int(Double(latencies.count - 1) * share)] / .milliseconds(1))
        }
        return JSON.Object([
            "count": latencies.count, "per_second": JSON.real(Double(latencies.count) / seconds),
            "p50_ms": percentile(0.5),
            "p99_ms": percentile(0.99), "cpu_us": JSON.real(cpu * 1e6 / Double(latencies.count)),
        ]).merging(floor.finish())
    }

    private func drive<Kind: Work>(_ workers: [Kind], for duration: Duration) async throws -> (
        workers: [Kind], latencies: [Duration]
    ) {
        let start = ContinuousClock.now
        let gap = perSecond.map { Duration.seconds(1) / $0 }
        return try await withThrowingTaskGroup(of: (Kind, [Duration]).self) { [connections] group in
            for (index, worker) in workers.enumerated() {
                group.addTask {
                    var (worker, latencies) = (worker, [Duration]())
                    while ContinuousClock.now < start + duration {
                        // Timed from when it was due, so that a stall counts against all the work that it held up.
                        let due = gap.map { start + $0 * (latencies.count * connections + index) } ?? .now
                        if gap != nil { try await Task.sleep(until: due, tolerance: .zero) }
                        try await worker.perform()
                        latencies.append(.now - due)
                    }
                    return (worker, latencies)
                }
            }
            return try await group.reduce(into: ([], [])) { all, each in
                all.0.append(each.0)
                all.1 += each.1
            }
        }
    }

    /// User and system time, of all the server's threads.
    private func serverCPUSeconds() throws -> Double {
        let fields = try TextFile.read("/proc/\(serverProcess)/stat").split(separator: ") ").suffix(1).joined().split(
            separator: " ")
        return fields.dropFirst(11).prefix(2).compactMap { Double($0) }.reduce(0, +)
            / Double(sysconf(Int32(_SC_CLK_TCK)))
    }
}
