import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension Date {
    /// Reads a UTCTime or a GeneralizedTime in the forms that RFC 5280 allows.
    package init?(certificateTime item: DER) {
        let digits = item.content.dropLast()
        guard item.content.last == UInt8(ascii: "Z"), digits.allSatisfy(\.isASCIIDigit),
            (item.tag, digits.count) == (.universal(23), 12) || (item.tag, digits.count) == (.universal(24), 14)
        else { return nil }
        var pairs = stride(from: 0, to: digits.count, by: 2).map {
            Int(digits[$0] & 15) * 10 + Int(digits[$0 + 1] & 15)
        }
        if pairs.count == 6 { pairs.insert(pairs[0] < 50 ? 20 : 19, at: 0) }
        var calendar = Calendar(identifier: .gregorian)
        calendar.timeZone = .gmt
        let parts = DateComponents(
            year: pairs[0] * 100 + pairs[1], month: pairs[2], day: pairs[3], hour: pairs[4], minute: pairs[5],
            second: pairs[6])
        guard parts.isValidDate(in: calendar), let date = calendar.date(from: parts) else { return nil }
        self = date
    }

    var iso8601Text: String { Date.ISO8601FormatStyle().format(self) }
}
