import LatchkeyCoding
import LatchkeyCrypto

/// A MAC of any number of rows. It is chained over blocks of them, so that it needs little memory.
struct RowsMAC {
    private let key: [UInt8]
    private var chained = [UInt8](repeating: 0, count: 32)
    private var block: [UInt8]

    init(key: [UInt8], heading: [Int64]) {
        self.key = key
        block = heading.flatMap(\.bigEndianBytes)
    }

    var value: [UInt8] { link(isLast: true) }

    mutating func add(_ row: Row, of table: Table) {
        for value in [.text(table.name)] + row.values {
            switch value {
            case .null: add(0, [])
            case .integer(let number): add(1, number.bigEndianBytes)
            case .text(let text): add(2, text.bytes)
            case .bytes(let bytes): add(3, bytes)
            }
        }
        if block.count > 1 << 16 { (chained, block) = (link(isLast: false), []) }
    }

    private mutating func add(_ type: UInt8, _ bytes: [UInt8]) {
        block.append(type)
        block += UInt32(clamping: bytes.count).bigEndianBytes
        block += bytes
    }

    private func link(isLast: Bool) -> [UInt8] {
        Hash.sha256.hmac([isLast ? 1 : 0] + chained + block, key: key)
    }
}
