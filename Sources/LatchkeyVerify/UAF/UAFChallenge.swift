import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// What a server must remember between sending a UAF request and reading its response.
///
/// Keep `serialized` in a database, or seal it into the request's `serverData`. Either way, expire it, and spend it in
/// the same transaction that acts on the response: this type cannot make it single-use.
public struct UAFChallenge: Sendable {
    private static let formatVersion: UInt8 = 1
    private static let byteCount = 32
    /// With this many hashes, a sealed challenge still leaves half of `serverData` for the server's own state.
    private static let maximumRenderings = 8

    public let operation: UAFOperation
    package let value: [UInt8]
    /// What is remembered of each rendering that was sent.
    let renderings: [(isImage: Bool, hash: [UInt8])]
    /// Empty once the challenge has been serialized and read back.
    let transactions: [UAFTransaction]

    package init(_ operation: UAFOperation, value: [UInt8], transactions: [UAFTransaction] = []) {
        self.operation = operation
        self.value = value
        self.transactions = transactions
        renderings = transactions.map { ($0.contentType == UAFTransaction.imageType, $0.content.sha256) }
    }

    package var transactionHashes: [[UInt8]] { renderings.map(\.hash) }

    /// A fresh challenge for a registration.
    public static func registration() -> Self { Self(.registration, value: Random.bytes(byteCount)) }

    /// A fresh challenge for a sign-in.
    public static func authentication() -> Self { Self(.authentication, value: Random.bytes(byteCount)) }

    /// An authentication that holds only if the user confirms one of these renderings of one transaction.
    public static func confirmation(of renderings: [UAFTransaction]) throws -> Self {
        guard (1...maximumRenderings).contains(renderings.count) else {
            throw MalformedInput("a transaction must have 1 to \(maximumRenderings) renderings")
        }
        return Self(.authentication, value: Random.bytes(byteCount), transactions: renderings)
    }

    /// 34 bytes, and 33 more for each rendering.
    public var serialized: [UInt8] {
        let start: [UInt8] = [Self.formatVersion, operation == .registration ? 0 : 1]
        let remembered: [UInt8] = renderings.flatMap { [$0.isImage ? 1 : 0] + $0.hash }
        return start + value + remembered
    }

    /// Reads `serialized` back.
    public init(serialized: [UInt8]) throws {
        var reader = ByteReader(serialized, subject: "the stored challenge")
        guard try reader.byte() == Self.formatVersion else {
            throw MalformedInput("the stored challenge is of a newer version")
        }
        operation = try reader.byte() == 0 ? .registration : .authentication
        value = try reader.bytes(Self.byteCount)
        var found: [(isImage: Bool, hash: [UInt8])] = []
        while !reader.isAtEnd { found.append(try (reader.byte() != 0, reader.bytes(Hash.sha256.byteCount))) }
        (renderings, transactions) = (found, [])
    }
}
