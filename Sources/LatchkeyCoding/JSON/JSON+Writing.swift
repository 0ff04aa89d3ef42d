extension JSON {
    /// UTF-8 without spaces, with members in their order.
    public var serialized: [UInt8] {
        var output: [UInt8] = []
        output.reserveCapacity(512)
        write(to: &output)
        return output
    }

    private func write(to output: inout [UInt8]) {
        switch self {
        case .null: output.append(utf8: "null")
        case .bool(let value): output.append(utf8: value ? "true" : "false")
        case .integer(let value): output.append(utf8: String(value))
        case .real(let value): output.append(utf8: value.isFinite ? String(value) : "null")
        case .string(let value): Self.write(value, to: &output)
        case .array(let items):
            output.append(UInt8(ascii: "["))
            for index in items.indices {
                if index > 0 { output.append(UInt8(ascii: ",")) }
                items[index].write(to: &output)
            }
            output.append(UInt8(ascii: "]"))
        case .object(let object):
            output.append(UInt8(ascii: "{"))
            for index in object.members.indices {
                if index > 0 { output.append(UInt8(ascii: ",")) }
                Self.write(object.members[index].name, to: &output)
                output.append(UInt8(ascii: ":"))
                object.members[index].value.write(to: &output)
            }
            output.append(UInt8(ascii: "}"))
        }
    }

    static func needsEscape(_ byte: UInt8) -> Bool {
        byte < 0x20 || byte == UInt8(ascii: "\"") || byte == UInt8(ascii: "\\")
    }

    private static func write(_ text: String, to output: inout [UInt8]) {
        output.append(UInt8(ascii: "\""))
        text.withBytes { bytes in
            var rest = bytes[...]
            // A search that cannot stop early looks at many bytes at once, and few texts need an escape.
            let isPlain = bytes.reduce(UInt8(0)) { $0 | (needsEscape($1) ? 1 : 0) } == 0
            while !isPlain, let index = rest.firstIndex(where: needsEscape) {
                output += UnsafeBufferPointer(rebasing: rest[..<index])
                output.append(UInt8(ascii: "\\"))
                if rest[index] < 0x20 {
                    output.append(utf8: "u00" + [rest[index]].hex)
                } else {
                    output.append(rest[index])
                }
                rest = rest[(index + 1)...]
            }
            output += UnsafeBufferPointer(rebasing: rest)
        }
        output.append(UInt8(ascii: "\""))
    }
}

extension JSONRepresentable {
    package var jsonText: String { String(decoding: json.serialized, as: UTF8.self) }
}
