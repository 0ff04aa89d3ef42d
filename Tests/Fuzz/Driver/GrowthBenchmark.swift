import CLibFuzzer
import Glibc
import LatchkeyCore

/// Reads each `GrowthCase` at two sizes, and prints how time and memory grew.
enum GrowthBenchmark {
    /// Linear growth is 10, or up to 20 where an array has just doubled. Quadratic growth is 100.
    private static let steepest = 25.0

    /// Shows that the method can see what it looks for.
    private static let control = GrowthCase("Control, quadratic on purpose", { [UInt8](repeating: 0, count: $0 / 2) }) {
        bytes in try hold(bytes.allSatisfy { !bytes.contains($0 + 1) }, "the bytes are alike")
    }

    /// The allocator's hook can capture nothing. Nil while time is measured.
    private nonisolated(unsafe) static var peakBytes: Int?

    @Sendable static func run() async throws -> Bool {
        __sanitizer_install_malloc_and_free_hooks(
            { _, _ in
                if let peak = GrowthBenchmark.peakBytes {
                    GrowthBenchmark.peakBytes = max(peak, __sanitizer_get_current_allocated_bytes())
                }
            }, { _ in })
        print("| Input | KiB | ms | Size × | Time × | Memory × |\n|---|---|---|---|---|---|")
        var steep: [String] = []
        for shape in GrowthCase.all + [control] {
            let small = try await cost(of: shape, count: GrowthCase.usualCount)
            let large = try await cost(of: shape, count: 10 * GrowthCase.usualCount)
            let ratios = [large.size / small.size, large.seconds / small.seconds, large.heap / small.heap]
            let cells = [large.size / 1024, large.seconds * 1000] + ratios
            let name = shape.name + (shape.isRefused ? " (refused)" : "")
            print("| \(name) | " + cells.map { String(($0 * 10).rounded() / 10) }.joined(separator: " | ") + " |")
            if ratios.contains(where: { $0 > steepest }) { steep.append(shape.name) }
        }
        print("Steeper than linear: " + steep.joined(separator: "; "))
        return steep == [control.name]
    }

    /// The least processor time of five runs, and the most heap that one run holds at once.
    private static func cost(of shape: GrowthCase, count: Int) async throws -> (
        size: Double, seconds: Double, heap: Double
    ) {
        let input = try shape.input(count)
        var seconds = Double.infinity
        for _ in 0..<5 {
            let start = processorSeconds
            try hold(await shape.refuses(input) == shape.isRefused, "\(shape.name) is read as intended")
            seconds = min(seconds, processorSeconds - start)
        }
        let before = __sanitizer_get_current_allocated_bytes()
        peakBytes = before + 1
        _ = await shape.refuses(input)
        return (Double(input.count), seconds, Double((peakBytes.take() ?? before) - before))
    }

    private static var processorSeconds: Double {
        var time = timespec()
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
        return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
    }
}
