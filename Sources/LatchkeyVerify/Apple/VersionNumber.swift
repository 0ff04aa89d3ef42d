import LatchkeyCoding

/// Numbers with dots between them, compared one by one: 17.10 is later than 17.9, and 17 is 17.0.
public struct VersionNumber: Sendable, Comparable, LosslessStringConvertible {
    private let numbers: [UInt64]

    /// Nil for any other text.
    public init?(_ text: String) {
        let parts = text.split(atByte: ".", keepingEmpty: true)
        var numbers = parts.filter { $0.utf8.allSatisfy(\.isASCIIDigit) }.compactMap { UInt64($0) }
        guard numbers.count == parts.count, (1...8).contains(parts.count) else { return nil }
        while numbers.count > 1, numbers.last == 0 { numbers.removeLast() }
        self.numbers = numbers
    }

    public var description: String { numbers.map { String($0) }.joined(separator: ".") }

    public static func < (left: Self, right: Self) -> Bool { left.numbers.lexicographicallyPrecedes(right.numbers) }
}
