import LatchkeyCoding
import Testing

/// Tries the property on readers whose cost is worked out, so that no clock is involved.
@Suite struct LinearGrowthTests {
    private static let list = #"{"a":1,"b":2,"c":3}"#.bytes

    /// Counts the stretches of `list` that are blamed. `cost` gets the number of members, or zero if one comes twice.
    private func blamed(_ cost: @escaping (Double) -> Cost) async -> Int {
        let growth = LinearGrowth { bytes in
            let names = bytes.split(separator: UInt8(ascii: ",")).filter { $0.first == UInt8(ascii: "\"") }
            return (true, cost(Set(names).count == names.count ? Double(names.count) : 0))
        }
        var (dice, count) = (Dice(seed: 1), 0)
        for _ in 0..<20 where (try? await growth.examine(Stretch(Self.list, using: &dice))) == nil {
            count += 1
        }
        return count
    }

    @Test func aQuadraticReaderIsBlamedAndALinearOneIsNot() async {
        #expect(await blamed { Cost(processorSeconds: $0 * $0 * 1e-9) } > 0)
        #expect(await blamed { Cost(allocatedBytes: $0 * $0) } > 0)
        #expect(await blamed { Cost(processorSeconds: $0 * 1e-5, peakBytes: $0 * 100, allocatedBytes: $0 * 1e4) } == 0)
    }

    @Test func aLinearReaderThatPassesOverTheStartIsNotBlamed() async {
        #expect(await blamed { Cost(allocatedBytes: max(0, $0 - 2200) * 1000) } == 0)
    }

    @Test(arguments: [2, 3]) func aDearInputIsBlamedOnlyIfItIsDearEachTime(dearRuns: Int) async {
        var runs = 0
        let growth = LinearGrowth { _ in
            runs += 1
            return (false, Cost(peakBytes: runs <= dearRuns ? 1e9 : 0))
        }
        let isBlamed = (try? await growth.examine(Self.list)) == nil
        #expect(isBlamed == (dearRuns == 3))
    }
}
