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
        case .null: output += "null".utf8
        case .bool(let value): output += String(value).utf8
        case .integer(let value): output += String(value).utf8
        case .real(let value): output += (value.isFinite ? String(value) : "null").utf8
        case .string(let value): Self.write(value, to: &output)
        case .array(let items):
            output.append(UInt8(ascii: "["))
            for (index, item) in items.enumerated() {
                if index > 0 { output.append(UInt8(ascii: ",")) }
                item.write(to: &output)
            }
            output.append(UInt8(ascii: "]"))
        case .object(let object):
            output.append(UInt8(ascii: "{"))
            for (index, member) in object.members.enumerated() {
                if index > 0 { output.append(UInt8(ascii: ",")) }
                Self.write(member.name, to: &output)
                output.append(UInt8(ascii: ":"))
                member.value.write(to: &output)
            }
            output.append(UInt8(ascii: "}"))
        }
    }

    private static func write(_ text: String, to output: inout [UInt8]) {
        output.append(UInt8(ascii: "\""))
        var text = text
        text.withUTF8 { bytes in
            var rest = bytes[...]
            while let index = rest.firstIndex(where: {
                $0 < 0x20 || $0 == UInt8(ascii: "\"") || $0 == UInt8(ascii: "\\")
            }) {
                output += UnsafeBufferPointer(rebasing: rest[..<index])
                output += rest[index] < 0x20 ? ("\\u00" + [rest[index]].hex).bytes : [UInt8(ascii: "\\"), rest[index]]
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
