import LatchkeyCoding
import LatchkeyCrypto

/// Random bytes for IDs that are shown in the clear. They are drawn ahead, since each call to the generator costs a
/// system call and two key schedules. A key, a token or a challenge comes from `Random`, and never waits in memory.
package enum PublicRandom {
    private static let drawnAtOnce = 1024
    private static let stock = Locked<[UInt8]>([])

    package static func bytes(_ count: Int) -> [UInt8] {
        stock.withLock { stock in
            if stock.count < count { stock = Random.bytes(count + drawnAtOnce) }
            defer { stock.removeLast(count) }
            return Array(stock.suffix(count))
        }
    }
}
