import LatchkeyCoding
import LatchkeyTesting
import TestSupport
import Testing

@testable import LatchkeySecurityKey

/// One case of a file of vectors.
struct VectorEntry: Sendable, CustomTestStringConvertible {
    let json: JSON

    var testDescription: String { "\(text("name")) \(text("direction"))" }

    static func all(_ file: String, under member: String? = nil) -> [Self] {
        let json = try? Vectors.json(file)
        // A file that cannot be read gives one case that fails, rather than none.
        return ((member.map { json?[$0] } ?? json)?.array ?? [.null]).map(Self.init)
    }

    func text(_ name: String) -> String { json[name]?.string ?? "" }
    func bytes(_ name: String) throws -> [UInt8] { try [UInt8](hex: present(json[name]?.string)) }
    func pinProtocol(_ name: String) throws -> PINProtocol {
        try present(PINProtocol(rawValue: Int(json[name]?.integer ?? 0)))
    }
}

extension CBOR {
    /// As the vectors write their `decoded` member.
    var vectorJSON: JSON {
        switch self {
        case .integer(let value): .integer(value)
        case .bytes(let value): JSON.Object(["hex": value.hex]).json
        case .text(let value): .string(value)
        case .bool(let value): .bool(value)
        case .array(let items): .array(items.map(\.vectorJSON))
        case .map(let entries):
            .object(
                entries.reduce(into: JSON.Object()) {
                    $0[$1.key.text ?? "\($1.key.integer ?? 0)"] = $1.value.vectorJSON
                })
        default: .null
        }
    }

    func without(_ keys: CBOR...) -> CBOR { .map((map ?? [:]).filter { !keys.contains($0.key) }) }
}
