/// Reads bytes in order, and throws where an index would trap.
package struct ByteReader {
    private let source: [UInt8]
    private let subject: String
    package private(set) var offset = 0

    /// `subject` names the bytes in errors, as in "the authenticator data".
    package init(_ source: [UInt8], subject: String) {
        self.source = source
        self.subject = subject
    }

    package var remainingCount: Int { source.count - offset }
    package var isAtEnd: Bool { remainingCount == 0 }
    package var next: UInt8? { isAtEnd ? nil : source[offset] }

    package mutating func byte() throws -> UInt8 {
        guard let next else { throw MalformedInput("\(subject) ends too early") }
        offset += 1
        return next
    }

    package mutating func bytes(_ count: some BinaryInteger) throws -> [UInt8] {
        try Array(slice(Int(clamping: count)))
    }

    /// The same without a copy. Its indices do not start at zero.
    mutating func slice(_ count: Int) throws -> ArraySlice<UInt8> {
        guard (0...remainingCount).contains(count) else { throw MalformedInput("\(subject) ends too early") }
        defer { offset += count }
        return source[offset..<offset + count]
    }

    package mutating func rest() -> [UInt8] {
        defer { offset = source.count }
        return Array(source[offset...])
    }

    package mutating func bigEndian<Number: FixedWidthInteger & UnsignedInteger>(_: Number.Type) throws -> Number {
        try Number(truncatingIfNeeded: slice(Number.bitWidth / 8).reduce(0) { $0 << 8 | UInt64($1) })
    }

    package mutating func littleEndian<Number: FixedWidthInteger & UnsignedInteger>(_: Number.Type) throws -> Number {
        try bigEndian(Number.self).byteSwapped
    }

    /// The bytes read since `offset` had the value `start`, exactly as they arrived.
    package func consumed(since start: Int) -> [UInt8] {
        Array(source[min(max(0, start), offset)..<offset])
    }

    package func expectEnd() throws {
        guard isAtEnd else { throw MalformedInput("\(subject) has \(remainingCount) bytes too many") }
    }
}

extension FixedWidthInteger {
    @inlinable package var bigEndianBytes: [UInt8] { withUnsafeBytes(of: bigEndian) { Array($0) } }
    package var littleEndianBytes: [UInt8] { withUnsafeBytes(of: littleEndian) { Array($0) } }
}
