import LatchkeyCoding

extension PublicKey: Codable {
    /// Reads the bytes of `spki`, and checks the key again.
    public init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        do {
            try self.init(spki: value.decode([UInt8].self))
        } catch let error as MalformedInput {
            throw DecodingError.dataCorruptedError(in: value, debugDescription: error.reason)
        }
    }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        try value.encode(spki)
    }
}
