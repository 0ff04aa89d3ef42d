import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The provider's time of day, learned from its replies, so that a wrong device clock blocks nothing.
final class ProviderTime: Sendable {
    private static let months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]

    let clock: any WallClock
    private let learned = Locked<Int64?>(nil)

    init(clock: any WallClock) {
        self.clock = clock
    }

    /// How many seconds the provider is ahead of the device.
    var offset: Int64 { learned.withLock { $0 } ?? 0 }
    var now: Int64 { clock.now.unixSeconds + offset }
    /// For a proof's `iat`. Rounding can put `now` ahead of the provider, and some refuse any time in their future.
    var ofProof: Int64 { now - 2 }

    /// Takes what an earlier run of the app learned, unless this one knows better.
    func assume(offset: Int64) {
        learned.withLock { $0 = $0 ?? offset }
    }

    func learn(from response: HTTPResponse) {
        guard let sent = response.headers["Date"].flatMap(Self.seconds) else { return }
        let age = response.headers["Age"].flatMap { UInt32($0) } ?? 0
        learned.withLock { $0 = sent + Int64(age) - clock.now.unixSeconds }
    }

    /// Reads RFC 9110's IMF-fixdate, such as "Sun, 06 Nov 1994 08:49:37 GMT".
    static func seconds(_ httpDate: String) -> Int64? {
        let parts = httpDate.split(atByte: " ")
        guard parts.count == 6, parts[5] == "GMT", let month = months.firstIndex(of: parts[2]) else { return nil }
        let numbers = ([parts[3], parts[1]] + parts[4].split(atByte: ":")).compactMap { UInt16($0) }.map(Int.init)
        guard numbers.count == 5 else { return nil }
        var calendar = Calendar(identifier: .gregorian)
        calendar.timeZone = .gmt
        let components = DateComponents(
            year: numbers[0], month: month + 1, day: numbers[1], hour: numbers[2], minute: numbers[3],
            second: numbers[4])
        return calendar.date(from: components)?.unixSeconds
    }
}
