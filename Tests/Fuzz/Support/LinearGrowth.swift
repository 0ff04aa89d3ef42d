import LatchkeyCoding
import LatchkeyCrypto

/// The property that every target has: time and memory grow no faster than the input.
///
/// Each input must stay under a ceiling that is linear in its size. Some are also stretched to three sizes, whose costs
/// are compared with each other, so that the machine's speed does not matter. The input alone decides whether and how.
struct LinearGrowth {
    /// Runs the target's check, and says whether the input was accepted.
    typealias Measure = ([UInt8]) async throws -> (isAccepted: Bool, cost: Cost)

    private struct Resource {
        let name: String
        let amount: KeyPath<Cost, Double> & Sendable
        /// Less than this is noise.
        let floor: Double
    }

    /// Each is eight times the last. So linear growth is 8, or 16 where an array has just doubled, and quadratic is 64.
    private static let sizes = (small: 4 << 10, medium: 32 << 10, large: 256 << 10)
    private static let suspect = 12.0
    private static let steep = 24.0
    /// A length in the input may pass over most of the medium one cheaply. From twice that size, linear growth is then
    /// under 7, while growth that is steep for being quadratic is over 9.
    private static let stillSteep = 8.0
    private static let resources = [
        Resource(name: "time", amount: \.processorSeconds, floor: 0.002),
        Resource(name: "memory held", amount: \.peakBytes, floor: 100_000),
        Resource(name: "memory allocated", amount: \.allocatedBytes, floor: 100_000),
    ]

    let measure: Measure

    /// Throws `BrokenProperty`, as does the check itself.
    @discardableResult
    func examine(_ input: [UInt8]) async throws -> Cost {
        let (isAccepted, cost) = try await measure(input)
        try await holdCeiling(over: cost, of: input)
        var dice = Dice(seed: input.sha256.prefix(8).reduce(0) { $0 << 8 | UInt64($1) })
        // Stretching is dear, and most inputs that are refused are refused early.
        if !input.isEmpty, dice.number(below: isAccepted ? 32 : 512) == 0 {
            try await examine(Stretch(input, using: &dice))
        }
        return cost
    }

    func examine(_ stretch: Stretch) async throws {
        let (small, medium) = (stretch.adding(Self.sizes.small), stretch.adding(Self.sizes.medium))
        let (smallCost, mediumCost) = try await (measure(small).cost, measure(medium).cost)
        try await holdCeiling(over: mediumCost, of: medium)
        let suspects = Self.resources.filter {
            mediumCost[keyPath: $0.amount] > max($0.floor, Self.suspect * smallCost[keyPath: $0.amount])
        }
        guard !suspects.isEmpty else { return }
        let large = stretch.adding(Self.sizes.large)
        // Only the larger input could be blamed for noise, so it alone gets further tries.
        let base = try await measure(medium).cost.least(mediumCost)
        let doubled = stretch.adding(2 * Self.sizes.medium)
        let laterBase = try await measure(doubled).cost.least(measure(doubled).cost)
        try await holdInOneOfThreeRuns(of: large, first: measure(large).cost) { cost in
            let blamed = suspects.first {
                let allowed = max(
                    Self.steep * base[keyPath: $0.amount], Self.stillSteep * laterBase[keyPath: $0.amount])
                return cost[keyPath: $0.amount] > allowed
            }
            return blamed.map {
                "\($0.name) grows no faster than the input, from \(base) for \(medium.count) bytes to \(cost) for "
                    + "\(large.count); the smallest is \(stretch.adding(32).base64) in base64"
            }
        }
    }

    /// Generous, since the build is instrumented and a check reads its input several times.
    private func holdCeiling(over cost: Cost, of input: [UInt8]) async throws {
        let size = Double(input.count)
        try await holdInOneOfThreeRuns(of: input, first: cost) { cost in
            let isUnder = cost.processorSeconds < 0.25 + size * 50e-6 && cost.peakBytes < 4e6 + size * 1000
            return isUnder ? nil : "\(input.count) bytes cost no more than their share, which is less than \(cost)"
        }
    }

    /// `broken` names the property that a cost breaks.
    private func holdInOneOfThreeRuns(of input: [UInt8], first: Cost, broken: (Cost) -> String?) async throws {
        var cost = first
        for _ in 0..<2 where broken(cost) != nil {
            cost = try await measure(input).cost.least(cost)
        }
        if let property = broken(cost) { try hold(false, property) }
    }
}
