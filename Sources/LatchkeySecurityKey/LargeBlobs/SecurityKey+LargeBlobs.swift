import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension SecurityKey {
    /// The blob of the credential with this `largeBlobKey`, if it has one.
    public func largeBlob(key: [UInt8]) async throws -> [UInt8]? {
        try await takingTurn { try await readLargeBlobs().blob(for: key) }
    }

    /// Stores or replaces a credential's blob, or deletes it when given nil. Other credentials' blobs stay.
    /// Needs `writeLargeBlobs` on a key with a PIN.
    public func setLargeBlob(_ blob: [UInt8]?, key: [UInt8]) async throws {
        try await takingTurn {
            try Self.require(key.count == 32, "a large blob's key must have 32 bytes")
            var array = try await readLargeBlobs()
            let token = try tokenIfProtected(for: .writeLargeBlobs)
            array.removeBlob(for: key)
            if let blob { try array.add(blob, for: key, nonce: settings.random(AES.GCM.nonceByteCount)) }
            let serialized = array.serialized
            guard serialized.count <= info.maximumLargeBlobsSize else { throw CTAPStatus.largeBlobsFull.error }
            for offset in stride(from: 0, to: serialized.count, by: fragmentSize) {
                let fragment = Array(serialized[offset...].prefix(fragmentSize))
                let request: CBOR = [
                    2: .bytes(fragment), 3: .quantity(offset), 4: offset == 0 ? .quantity(serialized.count) : nil,
                    5: token?.authenticate(LargeBlobArray.authenticatedMessage(fragment, at: offset)),
                    6: token?.pinProtocol.ctap,
                ]
                try await send(.largeBlobs, request)
            }
        }
    }

    private var fragmentSize: Int { info.maximumMessageSize - 64 }

    func readLargeBlobs() async throws -> LargeBlobArray {
        guard info.offers("largeBlobs") else { throw SecurityKeyError.lacks("large blobs") }
        let deadline = ContinuousClock.now + settings.limits.person
        var serialized: [UInt8] = []
        repeat {
            let request: CBOR = [1: .quantity(fragmentSize), 3: .quantity(serialized.count)]
            let fragment = try await send(.largeBlobs, request).field(1, \.bytes)
            serialized += fragment
            guard fragment.count <= fragmentSize, serialized.count <= info.maximumLargeBlobsSize else {
                throw SecurityKeyError.malformed("its large blobs are longer than it allows")
            }
            if fragment.count < fragmentSize { return try LargeBlobArray(serialized: serialized) }
        } while ContinuousClock.now < deadline
        throw SecurityKeyError.noReply
    }
}
