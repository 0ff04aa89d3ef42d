import LatchkeyCoding
import LatchkeySecurityKey

// Section 6.10.2.
extension EmulatedKey {
    struct LargeBlobStore: Sendable {
        static let capacity = 8192
        static let fragmentSize = EmulatedKey.maximumMessageSize - 64

        var serialized = LargeBlobArray().serialized
        var incoming: (bytes: [UInt8], size: Int)?
    }

    mutating func accessLargeBlobs(_ request: CBOR) throws -> CBOR? {
        guard let offset = request[3]?.quantity, (request[1] == nil) != (request[2] == nil) else {
            throw CTAPStatus.invalidParameter
        }
        guard let count = try request.optionalField(1, \.quantity) else {
            try write(request.field(2, \.bytes), at: offset, request)
            return nil
        }
        guard count <= LargeBlobStore.fragmentSize else { throw CTAPStatus.invalidLength }
        guard request[4] == nil, offset <= largeBlobs.serialized.count else { throw CTAPStatus.invalidParameter }
        return [1: .bytes(Array(largeBlobs.serialized[offset...].prefix(count)))]
    }

    private mutating func write(_ fragment: [UInt8], at offset: Int, _ request: CBOR) throws {
        guard fragment.count <= LargeBlobStore.fragmentSize else { throw CTAPStatus.invalidLength }
        guard (offset == 0) == (request[4] != nil) else { throw CTAPStatus.invalidParameter }
        if let size = try request.optionalField(4, \.quantity) {
            guard size <= LargeBlobStore.capacity else { throw CTAPStatus.largeBlobsFull }
            guard size >= 17 else { throw CTAPStatus.invalidParameter }
            largeBlobs.incoming = ([], size)
        }
        guard let (earlier, size) = largeBlobs.incoming, earlier.count == offset else {
            throw CTAPStatus.invalidSequence
        }
        if isProtected || settings.alwaysVerifies {
            let message = LargeBlobArray.authenticatedMessage(fragment, at: offset)
            try authorize(.writeLargeBlobs, proof: request[5], protocolNumber: request[6], message: message)
        }
        let bytes = earlier + fragment
        guard bytes.count <= size else { throw CTAPStatus.invalidParameter }
        largeBlobs.incoming = bytes.count < size ? (bytes, size) : nil
        guard bytes.count == size else { return }
        guard LargeBlobArray.isIntact(bytes) else { throw CTAPStatus.integrityFailure }
        largeBlobs.serialized = bytes
    }
}
