/// The part of CBOR (RFC 8949) that CTAP, WebAuthn and COSE use: no tags, and no indefinite lengths.
package enum CBOR: Sendable, Hashable {
    case integer(Int64)
    case bytes([UInt8])
    case text(String)
    case array([CBOR])
    case map([CBOR: CBOR])
    case bool(Bool)
    case null
    /// A float or another simple value, kept as its encoding so that an unknown extension spoils nothing. So is flawed
    /// text, where the reader was told to keep it.
    case other([UInt8])

    package subscript(key: CBOR) -> CBOR? { map?[key] }

    package var integer: Int64? { if case .integer(let value) = self { value } else { nil } }
    package var bytes: [UInt8]? { if case .bytes(let value) = self { value } else { nil } }
    package var text: String? { if case .text(let value) = self { value } else { nil } }
    package var array: [CBOR]? { if case .array(let value) = self { value } else { nil } }
    package var map: [CBOR: CBOR]? { if case .map(let value) = self { value } else { nil } }
    package var bool: Bool? { if case .bool(let value) = self { value } else { nil } }
}

extension CBOR: ExpressibleByIntegerLiteral, ExpressibleByStringLiteral, ExpressibleByDictionaryLiteral {
    package init(integerLiteral value: Int64) { self = .integer(value) }
    package init(stringLiteral value: String) { self = .text(value) }

    /// Entries whose value is nil are left out.
    package init(dictionaryLiteral entries: (CBOR, CBOR?)...) {
        self = .map(entries.reduce(into: [:]) { $0[$1.0] = $1.1 })
    }
}
