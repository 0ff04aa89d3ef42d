package enum PEM {
    /// The contents of each block with this label, in order. Text around the blocks is ignored.
    package static func decode(_ text: String, label: String) throws -> [[UInt8]] {
        try (" " + text).split(separator: "-----BEGIN \(label)-----", omittingEmptySubsequences: false).dropFirst()
            .map { block in
                guard let end = block.firstRange(of: "-----END \(label)-----") else {
                    throw MalformedInput("a PEM \(label) block has no END line")
                }
                return try [UInt8](anyBase64: String(block[..<end.lowerBound]))
            }
    }

    package static func encode(_ der: [UInt8], label: String) -> String {
        let lines = stride(from: 0, to: der.count, by: 48).map { der[$0...].prefix(48).base64 + "\n" }
        return "-----BEGIN \(label)-----\n\(lines.joined())-----END \(label)-----\n"
    }
}
